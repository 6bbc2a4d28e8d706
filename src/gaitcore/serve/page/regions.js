// Drawing the regions that a camera ignores, with a pointer or with the keyboard.

function regionOutlines([width, height], { polygons, fixed }) {
  return h("svg", { viewBox: `0 0 ${width} ${height}`, "aria-hidden": "true" },
    fixed.map((corners) => h("polygon.region.fixed", { points: corners.join(" ") })),
    polygons.map((corners) => h("polygon.region", { points: corners.join(" ") })));
}

async function drawRegions(camera) {
  const path = cameraPath(camera);
  const [{ size, picture }, regions] = await Promise.all([
    api(`${path}/view`, { query: { width: 1280 } }), api(`${path}/regions`),
  ]);
  const image = h("img", { src: `data:image/jpeg;base64,${picture}`, alt: "" });
  const count = h("p.quiet", { role: "status" });
  const clamped = (point) => point.map((value, axis) => Math.round(Math.min(Math.max(value, 0), size[axis])));
  let open = [], cursor = clamped(size.map((side) => side / 2));

  function redraw() {
    const outlines = regionOutlines(size, regions);
    const dot = (kind, [cx, cy], share) => h(`circle${kind}`, { cx, cy, r: size[0] * share });
    outlines.append(
      h("polygon.region.open", { points: open.join(" ") }),
      ...open.map((corner) => dot(".region.open", corner, 0.006)),
      dot(".cursor", cursor, 0.014));
    image.nextSibling?.remove();
    image.after(outlines);
    count.textContent = `${plural(regions.polygons.length, "region")}, and ${plural(open.length, "corner")} of a new one.`;
  }

  function finish() {
    if (open.length >= 3) regions.polygons.push(open.splice(0));
  }

  function undo() {
    if (!open.length) open = regions.polygons.pop() ?? [];
    open.pop();
  }

  function click(event) {
    const { left, top, width, height } = image.getBoundingClientRect();
    cursor = clamped([((event.clientX - left) / width) * size[0], ((event.clientY - top) / height) * size[1]]);
    open.push(cursor);
    redraw();
  }

  function keydown(event) {
    const step = size[0] / (event.shiftKey ? 200 : 25);
    const move = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] }[event.key];
    if (move) cursor = clamped(cursor.map((value, axis) => value + step * move[axis]));
    else if (event.key === " ") open.push(cursor);
    else if (event.key === "Enter") finish();
    else if (event.key === "Backspace") undo();
    else return;
    event.preventDefault();
    redraw();
  }

  const help = "Tap each corner. Or move with the arrow keys, add a corner with Space, and finish with Enter.";
  const screen = h("div.screen.drawing", { tabindex: 0, role: "application", "aria-label": help, click, keydown }, image);
  screen.style.maxWidth = `${(55 * size[0]) / size[1]}vh`; // the buttons stay in sight
  redraw();
  return ask({
    title: `Regions that ${camera} ignores`,
    wide: true,
    content: [
      h("p.quiet", `Nobody whose middle is in a region is tracked. ${help}`),
      screen,
      count,
      h("div.row",
        button("Finish region", () => (finish(), redraw())),
        button("Undo", () => (undo(), redraw())),
        button("Clear all", () => ((open = []), (regions.polygons = []), redraw()))),
    ],
    action: "Save",
    async submit() {
      finish();
      redraw();
      if (open.length) throw new Error("A region needs three corners. Add more, or undo these.");
      await api(`${path}/regions`, { method: "PUT", body: { polygons: regions.polygons } });
      toast("The regions are saved.");
    },
  });
}
