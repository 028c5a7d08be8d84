import { h } from "vue";

export default { render: () => h("p", ["We sell seeds. See our ", h("a", { href: "/items/history" }, "history"), "."]) };
