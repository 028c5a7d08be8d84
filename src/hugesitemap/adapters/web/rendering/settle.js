// Runs in each page before the page's own scripts. It tells when they have come to rest, and what they have built.
(() => {
  const QUIET_MS = 50;
  const LONGEST_AWAITED_TIMER_MS = 1000;
  const { setTimeout: later, clearTimeout: cancel, requestAnimationFrame: nextFrame } = window;
  const now = performance.now.bind(performance);
  const awaited = new Set();
  const shadows = new Map();
  let lastActive = now();
  let lastChange = 0;

  const changes = new MutationObserver(() => (lastActive = lastChange = now()));
  const watch = (root) => changes.observe(root, { childList: true, characterData: true, subtree: true });
  const end = (work) => awaited.delete(work) && (lastActive = now());
  const wrap = (owner, name, wrapper) => (owner[name] = new Proxy(owner[name], { apply: wrapper }));

  function awaitPromise(original, self, values) {
    const promise = original.apply(self, values);
    awaited.add(promise);
    return promise.finally(() => end(promise));
  }

  watch(document);
  wrap(window, "fetch", awaitPromise);
  for (const name of ["json", "text", "arrayBuffer"]) wrap(Response.prototype, name, awaitPromise);
  wrap(XMLHttpRequest.prototype, "send", (send, request, values) => {
    awaited.add(request);
    request.addEventListener("loadend", () => end(request));
    return send.apply(request, values);
  });

  let timerDepth = 0;
  wrap(window, "setTimeout", (_, __, [work, delay, ...values]) => {
    if (typeof work !== "function") return later(work, delay);
    const depth = timerDepth + 1;
    const timer = later(() => {
      end(timer);
      timerDepth = depth;
      try {
        work(...values);
      } finally {
        timerDepth = 0;
      }
    }, delay);
    // A timer that keeps setting itself again is polling.
    if (!(delay > LONGEST_AWAITED_TIMER_MS) && depth <= 3) awaited.add(timer);
    return timer;
  });
  wrap(window, "clearTimeout", (_, __, [timer]) => {
    awaited.delete(timer);
    cancel(timer);
  });

  wrap(Element.prototype, "attachShadow", (attach, host, values) => {
    const root = attach.apply(host, values);
    shadows.set(host, root);
    watch(root);
    return root;
  });

  // We only read, and each page is seen as a first visitor sees it.
  HTMLFormElement.prototype.submit = () => {};
  addEventListener("submit", (event) => event.preventDefault(), true);
  window.open = () => null;
  window.RTCPeerConnection = window.webkitRTCPeerConnection = undefined;
  try {
    if (window === top) sessionStorage.clear();
  } catch {} // A blank page has no storage.

  // What a reader sees of web components, built in a document that runs nothing.
  function flattened(node, inert) {
    const copy = inert.importNode(node, false);
    const slotted = node instanceof HTMLSlotElement ? node.assignedNodes() : [];
    const children = slotted.length ? slotted : (shadows.get(node) ?? node).childNodes;
    if (node.localName !== "noscript") for (const child of children) copy.appendChild(flattened(child, inert));
    return copy;
  }

  function html() {
    const root = document.documentElement;
    if (!root) return "";
    return (shadows.size ? flattened(root, document.implementation.createHTMLDocument()) : root).outerHTML;
  }

  const pause = (ms) => new Promise((resolve) => later(resolve, ms));

  async function settled({ mostMs, mostCharacters, afterAChange }) {
    const start = (lastActive = now());
    const isQuiet = () =>
      document.readyState === "complete" &&
      !awaited.size &&
      now() - lastActive >= QUIET_MS &&
      (!afterAChange || lastChange > start);
    let quiet = false;
    while (!quiet && now() - start < mostMs) {
      await pause(Math.max(10, lastActive + QUIET_MS - now()));
      // Some scripts wait until their element has been laid out, or is in view.
      if (isQuiet()) await Promise.race([new Promise((resolve) => nextFrame(() => later(resolve))), pause(500)]);
      quiet = isQuiet();
    }
    return { quiet, url: location.href, html: html().slice(0, mostCharacters).toWellFormed() };
  }

  // The page stays in its tab until the next one comes, and must not disturb that.
  for (const leaving of ["beforeunload", "pagehide", "unload", "visibilitychange"]) {
    addEventListener(leaving, (event) => event.stopImmediatePropagation(), true);
  }

  function freeze() {
    navigation.addEventListener("navigate", (event) => event.preventDefault());
    for (let timer = later(() => {}), left = 10000; timer && left; timer--, left--) cancel(timer);
    window.setTimeout = window.setInterval = window.requestAnimationFrame = () => 0;
    stop();
  }

  Object.defineProperty(window, "__hugesitemap", { value: Object.freeze({ settled, freeze }) });
})();
