// Signing in, moving between sections, and listening for the service's events.

let section = new AbortController(), session = new AbortController();

function show() {
  if (session.signal.aborted) return;
  const name = Object.hasOwn(sections, location.hash.slice(1)) ? location.hash.slice(1) : "live";
  for (const link of $("nav").children) link.ariaCurrent = link.hash === `#${name}` ? "page" : null;
  document.title = `${$("nav [aria-current]").textContent} · gaitcore`;
  section.abort();
  section = new AbortController();
  nearScreen.disconnect();
  return reported(() => sections[name](fill($("#view")), section.signal));
}

function askForToken() {
  if (session.signal.aborted) return;
  if (sessionStorage.token) toast("That is not the service's token.");
  delete sessionStorage.token;
  session.abort();
  section.abort();
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
  fill($("#view"));
  [$("nav").hidden, $("#trouble").hidden, $("#sign-in").hidden] = [true, true, false];
  $("#sign-in").token.focus();
}

async function start() {
  session = new AbortController();
  const { signal } = session;
  await api("cameras");
  [$("nav").hidden, $("#sign-in").hidden] = [false, true];
  show();
  listen(signal);
  poll(signal, 5000, async () => {
    const health = await api("health", { signal }).catch(() => null);
    const trouble = health ? health.storage?.error : "The service does not answer. Trying again…";
    if (!signal.aborted) fill($("#trouble"), trouble).hidden = !trouble;
  });
}

// EventSource cannot send a header, and the token must stay out of URLs.
async function listen(signal) {
  while (!signal.aborted) {
    try {
      const reader = (await request("events", { signal })).body.pipeThrough(new TextDecoderStream()).getReader();
      for (let rest = "", chunk; !(chunk = await reader.read()).done; ) {
        const lines = (rest + chunk.value).split("\n");
        rest = lines.pop();
        for (const line of lines.filter((one) => one.startsWith("data: "))) {
          const detail = JSON.parse(line.slice("data: ".length));
          news.dispatchEvent(new CustomEvent(detail.event, { detail }));
        }
      }
    } catch {
      // The health check tells the user.
    }
    await sleep(2000);
  }
}

$("#sign-in").addEventListener("submit", (event) => {
  event.preventDefault();
  const { token, user } = event.target;
  if (!/^[ -~]+$/.test(token.value)) return toast("That is not the service's token.");
  Object.assign(sessionStorage, { token: token.value.trim(), user: user.value.trim() });
  token.value = "";
  toast("");
  reported(start);
});
addEventListener("hashchange", show);
reported(start);
