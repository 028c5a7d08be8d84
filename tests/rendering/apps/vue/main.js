import { createApp, h, ref, watchEffect } from "vue";
import { createRouter, createWebHistory, RouterLink, RouterView } from "vue-router";

const link = (to, text = to) => h(RouterLink, { to }, () => text);

const Item = {
  props: { id: { default: "home" } },
  setup(props) {
    const item = ref();
    watchEffect(async () => {
      const answer = await fetch(`/api/${props.id}.json`);
      item.value = answer.ok ? await answer.json() : null;
      document.title = item.value?.title ?? "Seed shop";
      if (item.value?.hidden) document.head.insertAdjacentHTML("beforeend", '<meta name="robots" content="noindex">');
    });
    return () => {
      if (item.value === undefined) return h("p", "Loading…");
      if (item.value === null) return h("h1", "We no longer sell that.");
      const { title, text, images, links } = item.value;
      return h("article", [
        h("h1", title),
        h("p", text),
        images.map((src) => h("img", { src })),
        h("ul", links.map((path) => h("li", link(path)))),
      ]);
    };
  },
};

const routes = [
  { path: "/", component: Item },
  { path: "/items/:id", component: Item, props: true },
  { path: "/about", component: () => import("./about.js") },
  { path: "/team", redirect: "/about" },
  { path: "/:rest(.*)*", component: { render: () => h("h1", "Oops, you seem to be lost.") } },
];

createApp({ render: () => [h("nav", [link("/", "Home"), link("/about", "About")]), h("main", h(RouterView))] })
  .use(createRouter({ history: createWebHistory(), routes }))
  .mount("#app");
