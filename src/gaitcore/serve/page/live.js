// Live cameras, with a box and a name on each person.

const STATE_COLOURS = { live: "good", connecting: "warn", offline: "bad", failed: "bad", finished: "quiet" };
const cameraPath = (name) => `cameras/${encodeURIComponent(name)}`;

sections.live = async (view, signal) => {
  const { cameras } = await api("cameras", { signal });
  const cards = cameras.map((camera) => cameraCard(camera, signal));
  fill(view, cards.length ? h("div.grid.wide", cards.map((card) => card.element)) : h("p", "No cameras are set up."));
  poll(signal, 2000, async () => {
    (await api("cameras", { signal })).cameras.forEach((health, place) => cards[place].show(health));
  });
};

function cameraCard(camera, signal) {
  const image = h("img", { alt: `What ${camera.name} sees` });
  const [boxes, state, message] = [h("div"), h("span"), h("p.quiet")];
  const screen = h("div.screen", image, boxes);
  let health, outlines = h("svg"), size;

  function show(now) {
    health = now;
    fill(state, h(`span.badge.${STATE_COLOURS[now.state]}`, now.state === "live" ? `live, ${now.fps} fps` : now.state));
    fill(message, now.message).hidden = !now.message;
    screen.classList.toggle("stale", now.state !== "live");
  }

  async function showRegions() {
    const regions = await api(`${cameraPath(camera.name)}/regions`, { signal });
    outlines.remove();
    image.after((outlines = regionOutlines(size, regions)));
  }

  poll(signal, 200, async () => {
    const { top, bottom } = screen.getBoundingClientRect();
    if (!health.frames || (size && (health.state !== "live" || bottom < 0 || top > innerHeight))) return fill(boxes);
    const width = Math.min(Math.max(Math.round(screen.clientWidth * devicePixelRatio), 320), 960);
    const now = await api(`${cameraPath(camera.name)}/view`, { query: { width }, signal });
    const resized = `${size}` !== `${now.size}`;
    size = now.size;
    image.src = `data:image/jpeg;base64,${now.picture}`;
    fill(boxes, now.people.map((person) => personBox(person, size)));
    if (resized) await showRegions();
  });

  show(camera);
  const draw = button("Ignored regions", async () => (await drawRegions(camera.name)) && size && showRegions());
  const element = h("section.card", { "aria-label": camera.name },
    h("div.row.apart", h("div.row", h("h2", camera.name), state), draw), screen, message);
  return { element, show };
}

function personBox({ name, box: [left, top, right, bottom] }, [width, height]) {
  const box = h("div.box", h("span", name ?? "unknown"));
  box.classList.toggle("named", name !== null);
  box.classList.toggle("high", top < 0.1 * height);
  const share = (part, whole) => `${(100 * part) / whole}%`;
  box.style.inset = [
    share(top, height), share(width - right, width), share(height - bottom, height), share(left, width),
  ].join(" ");
  return box;
}
