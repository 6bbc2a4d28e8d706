// Sightings beside their candidates, and repeat unknowns in groups.

const PAGE = 24;
const FILTERS = {
  "All": {},
  "To review": { reviewed: false },
  "Named": { unknown: false },
  "Unknown": { unknown: true },
  "Reviewed": { reviewed: true },
};

sections.sightings = async (view, signal) => {
  const { cameras } = await api("cameras", { signal });
  const kind = h("select", Object.keys(FILTERS).map((label) => h("option", label)));
  const camera = h("select", h("option", { value: "" }, "All"), cameras.map(({ name }) => h("option", { value: name }, name)));
  const [name, until] = [h("input", { type: "search" }), h("input", { type: "datetime-local" })];
  const list = h("div.grid");
  const none = h("p", { hidden: true }, "No sightings. One is kept whenever someone has walked past a camera.");
  const [older, fresh] = [button("Show older", () => load(last)), button("", () => load(), ".main")];
  let last, unseen = 0, asked = 0;

  async function load(before) {
    // The field has whole minutes, and the chosen one is included.
    const end = until.value && new Date(+new Date(until.value) + 60000).toISOString();
    const query = { ...FILTERS[kind.value], camera: camera.value, name: name.value.trim(), until: end, before, limit: PAGE };
    const turn = ++asked;
    const { sightings } = await api("sightings", { query, signal });
    if (turn !== asked) return;
    if (!before) [unseen, fresh.hidden] = [0, true];
    fill(list, before ? [...list.children] : [], sightings.map(sightingCard));
    last = sightings.at(-1)?.id;
    older.hidden = sightings.length < PAGE;
    none.hidden = list.children.length > 0;
  }

  // New ones wait behind a button, so that no card moves under a finger.
  news.addEventListener("sighting", () => {
    if (!list.children.length) return reported(load);
    fill(fresh, `Show ${unseen += 1} new`).hidden = false;
  }, { signal });
  await load();
  fill(view,
    h("div.row.fields", { change: () => reported(load) },
      h("label", "Show", kind), h("label", "Camera", camera), h("label", "Person", name), h("label", "Up to", until)),
    h("div.row.apart.results", h("p.quiet", "A match is a lead, not proof. Compare before you confirm."), fresh),
    none, list, h("div.row", older));
};

function sightingCard(sighting) {
  const { id, name, matched, candidates, reviewed, enrolled } = sighting;
  const update = ({ sightings: [now] }) => {
    const next = sightingCard(now);
    card.replaceWith(next);
    next.querySelector("button").focus();
  };
  const status = enrolled ? "enrolled" : !reviewed ? "to review" : name === matched ? "confirmed" : "corrected";
  const card = h("article.card", { "data-id": id, "aria-label": `${name ?? "Unknown"}, ${when(sighting.time)}` },
    h("div",
      h("div.row.apart", h("h3", name ?? "Unknown"), h(`span.badge.${reviewed ? "good" : "quiet"}`, status)),
      h("p.quiet", `${sighting.camera} · ${when(sighting.time)}`)),
    h("div.walks",
      sighting.has_picture && h("figure", picture(`sightings/${id}/picture`, {}, "The person")),
      h("figure", picture(`sightings/${id}/silhouettes`, {}, "Their walk"), h("figcaption", "this walk")),
      candidates.slice(0, 3).map((one, place) => h(place ? "figure" : "figure.first",
        picture("people/silhouettes", { name: one.name, view: sighting.view }, `The walk of ${one.name}`),
        h("figcaption", { title: `${one.name}: distance ${one.distance.toFixed(2)}` },
          h("b", one.name), one.distance.toFixed(2))))),
    sighting.poor && h("p.quiet.warn", `Too poor to name anyone by: ${sighting.notes.join("; ")}`),
    h("div.row",
      !reviewed && button(name === null ? "A stranger" : "Confirm",
        async () => update(await api("labels", { method: "POST", body: { ids: [id], name } })),
        name === null ? "" : ".main"),
      !enrolled && button(name === null ? "Name…" : "Correct…", async () => {
        const review = await askForName(sighting, { name: "", enrol: name === null && !sighting.poor });
        if (review) update(review);
      }),
      !enrolled && name !== null && button("Enrol…", async () => {
        const review = await askForName(sighting, { name, enrol: true });
        if (review) update(review);
      }),
      button("Erase", async () => {
        const text = enrolled ? "Its walk stays enrolled; erase that under People." : "Its walk and picture go too.";
        const erase = () => api(`sightings/${id}`, { method: "DELETE" });
        if (await askToErase("Erase this sighting?", text, erase)) removeCard(card);
      }, ".danger")));
  return card;
}

// A field that suggests enrolled names.
let fields = 0;
function nameField(label, value) {
  const list = h("datalist", { id: `names-${fields++}` });
  const suggest = async () => {
    const { people } = await api("people", { query: { search: input.value.trim(), limit: 10 } });
    fill(list, people.map(({ name }) => h("option", { value: name })));
  };
  const input = h("input", {
    value, list: list.id, required: true, maxlength: 1000, autocomplete: "off",
    focus: () => reported(suggest), input: () => reported(suggest),
  });
  return [input, h("label", label, input, list)];
}

// Enrols, and after a refusal shows the box by which the user can insist.
function enroller() {
  const force = h("input", { type: "checkbox" });
  const offer = h("label.check", { hidden: true }, force, "Enrol it anyway");
  async function enrol(ids, name) {
    try {
      const review = await api("people", { method: "POST", body: { ids, name, force: force.checked } });
      const reasons = Object.values(review.left_out);
      const rest = reasons.length ? ` ${reasons.length} left out: ${reasons[0]}.` : "";
      toast(`Enrolled ${plural(review.sightings.length, "walk")} of ${name}.${rest}`);
      return review;
    } catch (error) {
      if (error.status === 409) offer.hidden = false;
      throw error;
    }
  }
  return [enrol, offer];
}

function askForName(sighting, start) {
  const ids = [sighting.id];
  const [input, field] = nameField("Name: someone enrolled, or someone new", start.name);
  const add = h("input", { type: "checkbox", checked: start.enrol });
  const [enrol, offer] = enroller();
  const choose = (name) => () => ((input.value = name), input.focus());
  let stranger = false;
  const nobody = button("A stranger", () => {
    [stranger, input.required] = [true, false];
    input.form.requestSubmit();
    [stranger, input.required] = [false, true];
  });
  return ask({
    title: "Who is this?",
    content: [
      field,
      h("div.row", sighting.candidates.slice(0, 3).map(({ name }) => button(name, choose(name))), nobody),
      h("label.check", add, "Enrol this walk, so that they are known by it"),
      offer,
    ],
    action: "Save",
    submit: () => (add.checked && !stranger
      ? enrol(ids, input.value)
      : api("labels", { method: "POST", body: { ids, name: stranger ? null : input.value } })),
  });
}

sections.unknowns = async (view, signal) => {
  fill(view, h("p.quiet", "Comparing walks…"));
  const { groups } = await api("unknowns", { signal });
  const repeats = groups.filter((group) => group.length > 1);
  fill(view,
    h("div.row.apart",
      h("p.quiet", `Each group seems to be one person. Walks that join no group: ${groups.length - repeats.length}.`),
      button("Refresh", show)),
    h("div.stack", repeats.length ? repeats.map(groupCard) : h("p", "No unknown person has been seen twice.")));
};

function groupCard(group) {
  const ticks = group.map(({ id }) => h("input", { type: "checkbox", checked: true, value: id }));
  const chosen = () => ticks.filter((tick) => tick.checked).map((tick) => +tick.value);
  const [input, field] = nameField("Name", "");
  const [enrol, offer] = enroller();
  const send = h("button.main");
  const count = () => (fill(send, `Enrol ${plural(chosen().length, "walk")}`).disabled = !chosen().length);
  const submit = (event) => {
    event.preventDefault();
    reported(async () => (await enrol(chosen(), input.value), removeCard(card)));
  };
  const strangers = button("A stranger", async () => {
    await api("labels", { method: "POST", body: { ids: chosen(), name: null } });
    removeCard(card);
  });
  const cameras = [...new Set(group.map((one) => one.camera))].join(", ");
  const card = h("form.card", { submit, change: count, "aria-label": `Seen ${group.length} times` },
    h("div", h("h3", `Seen ${group.length} times`),
      h("p.quiet", `${cameras} · last on ${when(group[0].time)}. Untick any walk that is someone else's.`)),
    h("div.walks.many", group.map(({ id, time, has_picture }, place) => h("figure",
      has_picture && picture(`sightings/${id}/picture`, {}, "The person"),
      picture(`sightings/${id}/silhouettes`, {}, "Their walk"),
      h("label.check", ticks[place], clock(time))))),
    h("div.row.fields", field, send, strangers), offer);
  count();
  return card;
}
