// Enrolled people, with the views that they still lack.

sections.people = async (view, signal) => {
  const search = h("input", { type: "search", input: () => reported(load) });
  const [list, count] = [h("div.grid"), h("p.quiet", { role: "status" })];
  const more = button("Show more", () => load(list.children.length));
  let asked = 0;

  async function load(offset = 0) {
    const turn = ++asked;
    const { people, total } = await api("people", { query: { search: search.value, offset, limit: PAGE }, signal });
    if (turn !== asked) return;
    fill(list, offset ? [...list.children] : [], people.map((person) => personCard(person, load)));
    fill(count, total || search.value ? `People: ${total}` : "Nobody is enrolled. Enrol someone from Sightings or Unknowns.");
    more.hidden = list.children.length >= total;
  }

  await load();
  fill(view, h("div.row.fields", h("label", "Search", search)), count, list, h("div.row", more));
};

function personCard({ name, walks, views, lacking }, reload) {
  async function erase(title, text, walk) {
    if (!(await askToErase(title, text, () => api("people", { method: "DELETE", query: { name, walk } })))) return;
    await reload();
    $("main").focus();
  }
  const degrees = { "front": 0, "front quarter": 45, "side": 90, "back quarter": 135, "back": 180 };
  const last = walks.length > 1 ? "Its sighting goes too." : "It is their only one, so they and their sightings go too.";
  return h("article.card", { "aria-label": name },
    h("h3", name),
    h("div.walks", views.map((view) => h("figure",
      picture("people/silhouettes", { name, view: degrees[view] }, `${name} from the ${view}`),
      h("figcaption", view)))),
    lacking.length ? h("p.quiet.warn", `Still lacks: ${lacking.join(", ")}`) : h("p.quiet.good", "Has every view."),
    h("details", h("summary", plural(walks.length, "walk")),
      table(["Enrolled", "Views", ""], walks.map((walk) => [
        [when(walk.time), h("p.quiet", walk.source)],
        walk.views.map((view) => `${Math.round(view)}°`).join(" "),
        button("Erase walk", () => erase(`Erase this walk of ${name}?`, last, walk.id), ".danger"),
      ]))),
    h("div.row", button("Erase person", () => erase(`Erase ${name}?`, "Their walks and sightings go too."), ".danger")));
}
