"use strict";
// What every section uses: making elements, calling the API, pictures and dialogs.

// Each section is a function of its container and of a signal that aborts when it is left.
const sections = {};
// Each of the service's events is dispatched here under its kind.
const news = new EventTarget();
const $ = (selector) => document.querySelector(selector);
const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
const plural = (count, word) => `${count} ${word}${count === 1 ? "" : "s"}`;
const when = (time) => new Date(time).toLocaleString([], { dateStyle: "medium", timeStyle: "medium" });
const clock = (time) => new Date(time).toLocaleTimeString([], { timeStyle: "short" });

// An element such as "p.quiet". Strings among the children become text, so a name is never markup.
function h(spec, ...children) {
  const [tag, ...classes] = spec.split(".");
  const element = ["svg", "polygon", "circle"].includes(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  element.classList.add(...classes);
  if (children[0]?.constructor === Object) {
    for (const [key, value] of Object.entries(children.shift())) {
      if (typeof value === "function") element.addEventListener(key, value);
      else if (value !== false && value != null) element.setAttribute(key, value === true ? "" : value);
    }
  }
  return fill(element, ...children);
}

function fill(element, ...children) {
  element.replaceChildren(...children.flat(2).filter((child) => child !== false && child != null));
  return element;
}

// A button that ignores clicks while its action runs, and shows the action's error.
function button(label, action, kind = "") {
  const element = h(`button${kind}`, { type: "button" }, label);
  element.addEventListener("click", async () => {
    if (element.ariaBusy) return;
    element.ariaBusy = "true";
    await reported(action);
    element.ariaBusy = null;
  });
  return element;
}

async function reported(action) {
  try {
    await action();
  } catch (error) {
    if (error.name !== "AbortError" && error.status !== 401) toast(error.message);
  }
}

let toastTimer;
function toast(text) {
  $("#toast").textContent = text;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => ($("#toast").textContent = ""), 4000 + 50 * text.length);
}

// The token is sent only in a header. With no cookie, no other site or port can act as the user.
async function request(path, { method = "GET", query = {}, body, signal } = {}) {
  const headers = { "X-Gaitcore-User": encodeURIComponent(sessionStorage.user ?? "") };
  if (sessionStorage.token) headers.Authorization = `Bearer ${sessionStorage.token}`;
  if (body && !(body instanceof Blob)) {
    headers["Content-Type"] = "application/json";
    body = JSON.stringify(body);
  }
  const given = new URLSearchParams(Object.entries(query).filter(([, value]) => value != null && value !== ""));
  const response = await fetch(`api/${path}?${given}`, { method, headers, body, signal });
  if (response.ok) return response;
  if (response.status === 401) askForToken();
  const { detail } = await response.json().catch(() => ({ detail: `The service answered ${response.status}.` }));
  throw Object.assign(new Error(detail), { status: response.status });
}

async function api(path, options) {
  const response = await request(path, options);
  return response.status === 204 ? null : response.json();
}

// Runs `step` again and again, while the page is visible and until `signal` aborts.
async function poll(signal, ms, step) {
  while (!signal.aborted) {
    if (!document.hidden) await step().catch(() => sleep(1000));
    await sleep(ms);
  }
}

const loaders = new WeakMap();
const nearScreen = new IntersectionObserver((entries) => {
  for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
    nearScreen.unobserve(target);
    loaders.get(target)().catch(() => {});
  }
}, { rootMargin: "300px" });

// A picture that is fetched, with the token, once it is about to be seen.
function picture(path, query, alt) {
  const image = h("img", { alt, load: () => URL.revokeObjectURL(image.src) });
  const frame = h(path.endsWith("silhouettes") ? "div.frame.cycle" : "div.frame", image);
  loaders.set(frame, async () => {
    image.src = URL.createObjectURL(await (await request(path, { query })).blob());
    for (const animation of image.getAnimations()) animation.startTime = 0; // all walk in step
  });
  nearScreen.observe(frame);
  return frame;
}

// A modal form. Resolves to what `submit` returns, or to undefined if it is cancelled. Errors keep it open.
function ask({ title, content, action, kind = ".main", wide = false, submit }) {
  const problem = h("p.bad", { role: "alert", hidden: true });
  const send = h(`button${kind}`, action);
  const cancel = button("Cancel", () => dialog.close());
  const form = h("form.card", h("h2", title), content, problem, h("div.row", send, cancel));
  const dialog = h(wide ? "dialog.wide" : "dialog", { "aria-label": title }, form);
  cancel.autofocus = kind === ".danger";
  let result;
  for (const change of ["input", "keydown"]) form.addEventListener(change, () => (problem.hidden = true));
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (send.ariaBusy) return;
    send.ariaBusy = "true";
    try {
      result = (await submit()) ?? true;
      dialog.close();
    } catch (error) {
      fill(problem, error.message).hidden = false;
    }
    send.ariaBusy = null;
  });
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => dialog.addEventListener("close", () => (dialog.remove(), resolve(result))));
}

function askToErase(title, text, submit) {
  return ask({ title, content: h("p", `${text} This cannot be undone.`), action: "Erase", kind: ".danger", submit });
}

function table(heads, rows) {
  return h("table",
    h("thead", h("tr", heads.map((head) => h("th", { scope: "col" }, head)))),
    h("tbody", rows.map((row) => h("tr", row.map((cell) => h("td", cell))))));
}

// Takes a card away, and leaves the keyboard on its neighbour.
function removeCard(card) {
  const next = card.nextElementSibling ?? card.previousElementSibling;
  card.remove();
  (next?.querySelector("button") ?? $("main")).focus();
}
