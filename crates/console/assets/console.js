// The server draws every page. This keeps a page current, and sends chat messages without leaving it.

"use strict";

const THEME = "countersign-theme";
const SHORTEST_REST_MS = 150;
const RETRY_MS = 2000;
const DOZE_MS = 15_000;
const SETTLING_MS = 700;

const root = document.documentElement;
root.dataset.theme = localStorage.getItem(THEME) ?? "";

/** @param {number} ms @returns {Promise<void>} */
const rest = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/** Rests for a while, or until the tab is shown. @returns {Promise<unknown>} */
const doze = () =>
  new Promise((resolve) => {
    document.addEventListener("visibilitychange", resolve, { signal: AbortSignal.timeout(DOZE_MS) });
    setTimeout(resolve, DOZE_MS);
  });

/** @param {Response} response @returns {Promise<Document>} */
const pageOf = async (response) => new DOMParser().parseFromString(await response.text(), "text/html");

/** Puts the chat's times in the reader's own zone. @param {Document} page */
function localise(page) {
  for (const time of page.querySelectorAll("time[data-local]")) {
    const at = new Date(time.getAttribute("datetime") ?? "");
    const today = at.toDateString() === new Date().toDateString();
    time.textContent = at.toLocaleString([], { timeStyle: "short", dateStyle: today ? undefined : "medium" });
  }
}

/** @param {Node} node @returns {string} */
const keyOf = (node) => `${node.nodeName} ${node instanceof Element ? node.id : ""}`;

/**
 * Makes `old` look like `fresh`. What has not changed stays, and with it focus, scrolling and typed text.
 * @param {Node} old @param {Node} fresh
 */
function morph(old, fresh) {
  if (old.isEqualNode(fresh)) return;
  if (!(old instanceof Element && fresh instanceof Element)) {
    old.nodeValue = fresh.nodeValue;
    return;
  }
  if (old.hasAttribute("data-keep")) return;
  for (const name of old.getAttributeNames()) {
    if (name !== "open" && !fresh.hasAttribute(name)) old.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
  const children = Array.from(fresh.childNodes);
  const unmatched = Map.groupBy(old.childNodes, keyOf);
  const pairs = children.map((child) => ({ child, twin: unmatched.get(keyOf(child))?.shift() }));
  for (const gone of [...unmatched.values()].flat()) gone.remove();
  pairs.forEach(({ child, twin }, index) => {
    if (twin) morph(twin, child);
    const [wanted, present] = [twin ?? child, old.childNodes.item(index)];
    if (wanted !== present) old.insertBefore(wanted, present);
  });
}

/** Buttons that have just arrived or moved ignore the click that was meant for those they replaced. @param {Document} page */
function redraw(page) {
  const places = () =>
    new Map(Array.from(document.querySelectorAll(".answers"), (row) => [row, JSON.stringify(row.getBoundingClientRect())]));
  const before = places();
  // A chat's end is at zero. A reader who is within a screen of it is taken to what is new.
  const following = Array.from(document.querySelectorAll(".log")).filter((log) => -log.scrollTop < log.clientHeight);
  const heights = following.map((log) => log.scrollHeight);
  localise(page);
  morph(document.body, page.body);
  for (const log of following.filter((one, index) => one.scrollHeight !== heights[index])) log.scrollTop = 0;
  document.title = page.title;
  for (const [row, place] of places()) {
    if (before.get(row) !== place) row.animate({ opacity: [0.5, 1], pointerEvents: ["none", "none"] }, SETTLING_MS);
  }
}

/** Waits for the workspace to change, and draws the page again. */
async function keepCurrent() {
  const offline = document.getElementById("offline");
  while (document.body.dataset.live) {
    try {
      // A browser allows few connections to one host, so a hidden tab holds none.
      if (document.hidden) await doze();
      else if (offline?.hidden) await fetch(document.body.dataset.live);
      const began = performance.now();
      const response = await fetch(location.href);
      if (response.status === 401 || response.status === 403) return location.reload();
      if (!response.ok) throw new Error(response.statusText);
      redraw(await pageOf(response));
      await rest(Math.max(SHORTEST_REST_MS, Math.min(RETRY_MS, 4 * (performance.now() - began))));
    } catch {
      offline?.removeAttribute("hidden");
      await rest(RETRY_MS);
    }
  }
}

/** Sends a chat's form. If that fails, what was typed stays. @param {HTMLFormElement} form @param {FormData} body */
async function send(form, body) {
  const problem = form.closest(".pane")?.querySelector(".problem");
  const draft = form.querySelector("textarea");
  const typed = draft?.value ?? "";
  form.inert = !draft;
  form.reset();
  form.closest(".pane")?.querySelector(".log")?.scrollTo(0, 0);
  let failure = "";
  try {
    const response = await fetch(form.action, { method: "POST", body, redirect: "manual" });
    if (response.type !== "opaqueredirect") {
      failure = (await pageOf(response)).querySelector("[role=alert]")?.textContent ?? "That was not sent.";
    }
  } catch {
    failure = "That was not sent, because the gateway cannot be reached.";
  }
  form.inert = false;
  if (failure && draft) draft.value = typed + draft.value;
  if (problem) problem.textContent = failure;
}

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (!(form instanceof HTMLFormElement && form.closest(".pane") && form.enctype === "multipart/form-data")) return;
  event.preventDefault();
  // A card's buttons are about to go, and focus must not go with them.
  if (!form.matches(".composer") && event.submitter?.matches(":focus-visible")) {
    form.closest(".pane")?.querySelector("textarea")?.focus();
  }
  void send(form, new FormData(form, event.submitter));
});

document.addEventListener("keydown", (event) => {
  const sends = event.key === "Enter" && !event.shiftKey && !event.isComposing;
  if (sends && event.target instanceof HTMLTextAreaElement) {
    event.preventDefault();
    event.target.form?.requestSubmit();
  }
});

document.addEventListener("change", ({ target }) => {
  if (!(target instanceof HTMLInputElement && target.files)) return;
  const chosen = target.form?.querySelector("output");
  if (!chosen) return;
  chosen.defaultValue = "";
  chosen.value = Array.from(target.files, (file) => file.name).join(", ");
});

document.addEventListener("click", (event) => {
  const button = event.target instanceof Element ? event.target.closest("button") : null;
  if (button?.id === "theme") {
    const dark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
    root.dataset.theme = dark ? "light" : "dark";
    localStorage.setItem(THEME, root.dataset.theme);
  }
  if (button?.dataset.confirm && !confirm(button.dataset.confirm)) event.preventDefault();
  const source = document.getElementById(button?.dataset.copies ?? "");
  if (button && source instanceof HTMLInputElement) {
    source.select();
    // There is no clipboard over plain HTTP, and the selection has to do.
    void navigator.clipboard?.writeText(source.value).then(() => (button.textContent = "Copied"));
  }
});

document.addEventListener("DOMContentLoaded", () => {
  localise(document);
  void keepCurrent();
});
