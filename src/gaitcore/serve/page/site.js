// The site as a whole: learning it, identifying a clip, its health and its audit log.

sections.site = async (view, signal) => {
  const [learning, health, log] = [h("div.stack", { role: "status" }), h("div.stack"), h("div.stack")];
  let shown;
  const showLearning = (progress) => {
    if (shown === (shown = JSON.stringify(progress))) return;
    const focused = learning.contains(document.activeElement);
    fill(learning, learningState(progress, showLearning));
    if (focused) learning.querySelector("button")?.focus();
    reported(() => showAudit(log, signal));
  };
  fill(view,
    h("div.grid.wide",
      h("section.card", h("h2", "Learn this site"), learning),
      h("section.card", h("h2", "Health"), health),
      h("section.card", h("h2", "Identify a clip"), clipForm(signal)),
      h("section.card", h("h2", "Audit log"), log)),
    sessionStorage.token && h("div.row", button("Sign out", () => (sessionStorage.clear(), location.reload()))));
  poll(signal, 1000, async () => showLearning(await api("learning", { signal })));
  poll(signal, 2000, async () => fill(health, healthState(await api("health", { signal }))));
};

function learningState({ state, message, walks, before, after }, show) {
  const step = (label, method, path, kind) => button(label, async () => show(await api(path, { method })), kind);
  if (state === "running") {
    return [h("p", "Learning, in the background. The cameras go on as before."), h("div.row", step("Stop", "DELETE", "learning"))];
  }
  if (state === "migrating") return h("p", "Changing to the new model…");
  const row = (label, key, whole) => [label, ...[before, after].map((score) => h("span.unbroken", `${score[key]} of ${score[whole]}`))];
  const scores = before && (before.walks
    ? table(["On walks that it did not learn from", "Before", "After"], [
      row("The right person is nearest", "first", "walks"),
      row("Named rightly", "named", "walks"),
      row("Named wrongly", "misnamed", "walks"),
      row("Strangers given a name", "strangers_named", "strangers"),
    ])
    : h("p.warn", "There is nothing to compare the models on. Confirm some sightings, and learn again."));
  if (state === "ready") {
    return [
      h("p", `Learnt from ${plural(walks, "walk")}. Nothing has changed yet.`), scores,
      h("div.row", step("Use the new model", "POST", "learning/apply", ".main"), step("Discard", "DELETE", "learning")),
    ];
  }
  return [
    h("p.quiet", "Fits the model to these cameras, from the sightings that are kept. It needs walks of many people, and no names."),
    state === "failed" && h("p.bad", message),
    state === "applied" && [h("p.good", "The gallery now uses the new model."), scores],
    h("div.row", step("Learn this site", "POST", "learning", ".main")),
  ];
}

function healthState({ cameras, storage, mqtt }) {
  const size = `${(storage.bytes / 1e6).toFixed(1)} of ${storage.max_mb} MB`;
  return [
    table(["Camera", "State", "Frames a second", "Dropped"], cameras.map((one) => [
      one.name, h(`span.${STATE_COLOURS[one.state]}`, one.state), `${one.fps}`,
      `${((100 * one.dropped) / (one.frames + one.dropped || 1)).toFixed(1)}%`,
    ])),
    h("p.quiet", `${plural(storage.sightings, "sighting")} in ${size}, kept for ${plural(storage.keep_days, "day")}. MQTT is ${mqtt}.`),
    storage.error && h("p.bad", `${storage.error} (${storage.waiting} waiting)`),
    storage.lost > 0 && h("p.bad", `${plural(storage.lost, "sighting")} could not be stored.`),
  ];
}

function clipForm(signal) {
  const [file, result] = [h("input", { type: "file", accept: "video/*" }), h("div", { role: "status" })];
  const identify = button("Identify", async () => {
    if (!file.files.length) throw new Error("Choose a video first.");
    fill(result, h("p.quiet", "Reading the clip…"));
    try {
      const { walks } = await api("identify", { method: "POST", body: file.files[0], signal });
      fill(result, table(["Track", "Name", "Nearest"], walks.map(({ track, name, reason, candidates }) => [
        `${track ?? 1}`,
        [name ?? "Unknown", reason && h("p.quiet", reason)],
        candidates.slice(0, 3).map((one) => `${one.name} ${one.distance.toFixed(2)}`).join(", "),
      ])));
    } catch (error) {
      fill(result, h("p.bad", error.message));
    }
  });
  return [h("div.row.fields", h("label", "A video, which is not kept", file), identify), result];
}

async function showAudit(log, signal, earlier = []) {
  const { entries } = await api("audit", { query: { limit: 10, before: earlier.at(-1)?.id }, signal });
  const all = [...earlier, ...entries];
  const whom = ({ person, name }) => name ?? (person ? `erased person ${person}` : "");
  fill(log,
    table(["When", "Who", "What"], all.map((entry) => [
      when(entry.time), entry.actor, [`${entry.action} `, h("b", whom(entry)), h("p.quiet", entry.detail)],
    ])),
    entries.length === 10 && h("div.row", button("Show older", () => showAudit(log, signal, all))));
}
