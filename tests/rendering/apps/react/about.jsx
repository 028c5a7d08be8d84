export default function About() {
  return <p>We sell seeds. See our <a href="/items/history">history</a>.</p>;
}
