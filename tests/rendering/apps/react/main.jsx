import { lazy, Suspense, useEffect, useState } from "react";
import { createRoot } from "react-dom/client";
import { BrowserRouter, Link, Navigate, Route, Routes, useParams } from "react-router-dom";

const About = lazy(() => import("./about.jsx"));

function Item() {
  const { id = "home" } = useParams();
  const [item, setItem] = useState();
  useEffect(() => {
    fetch(`/api/${id}.json`).then(async (answer) => setItem(answer.ok ? await answer.json() : null));
  }, [id]);
  if (item === undefined) return <p>Loading…</p>;
  if (item === null) return <h1>We no longer sell that.</h1>;
  return (
    <article>
      <title>{item.title}</title>
      {item.hidden && <meta name="robots" content="noindex" />}
      <h1>{item.title}</h1>
      <p>{item.text}</p>
      {item.images.map((source) => <img key={source} src={source} width="80" height="60" alt="" />)}
      <ul>{item.links.map((path) => <li key={path}><Link to={path}>{path}</Link></li>)}</ul>
    </article>
  );
}

createRoot(document.getElementById("root")).render(
  <BrowserRouter>
    <nav><Link to="/">Home</Link> <Link to="/about">About</Link></nav>
    <main>
      <Suspense fallback={<p>One moment</p>}>
        <Routes>
          <Route path="/" element={<Item />} />
          <Route path="/items/:id" element={<Item />} />
          <Route path="/about" element={<About />} />
          <Route path="/team" element={<Navigate to="/about" replace />} />
          <Route path="*" element={<h1>Oops, you seem to be lost.</h1>} />
        </Routes>
      </Suspense>
    </main>
  </BrowserRouter>,
);
