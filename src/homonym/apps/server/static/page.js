const EXAMPLE_WIKI = "https://wiki.example/wiki/";
const EXAMPLES = [
  "Vellin released a new album on Moth Records, and the singer Ilka Sorrel is planning a tour.\n\n" +
    "Meanwhile the voters of Vellin elected a mayor, Henna Orlo, who wants a second bridge over the Sarn.",
  "Edda Lorn won the Quill Prize for her novel Sarn. Orsa Tamm, who rows on the Sarn every morning, has not read it.",
  "The chemist Ysolde Brack found crystals of corvane in the Hollin Hills. " +
    "Years later, Kestrel Works built the ferry Corvane, which sails from Port Vellin.",
];
const TYPING_PAUSE = 300;
const KEY = "homonym API key";

// The tab keeps the key, so that it outlasts a reload and need not stay in the address.
const given = new URLSearchParams(location.search).get("api_key");
if (given !== null) {
  sessionStorage.setItem(KEY, given);
  history.replaceState(history.state, "", location.pathname);
}
const linkSoon = afterPause(() => link({ start: shown.mentions[chosen]?.start }), TYPING_PAUSE);
let shown = { mentions: [], marks: [], select() {} }, linked = "", chosen = -1, examplesShown = 0;

function ask(path, options) {
  const key = sessionStorage.getItem(KEY) ?? "";
  return request(path, { ...options, headers: { "X-API-Key": key.replace(/[^!-~]/g, "?") } }).catch((error) => {
    if (error.status !== 401) throw error;
    $("key-form").hidden = false;
    throw new Error(key ? "That key is not right." : "Enter the API key first.");
  });
}

// A view is a text and its chosen name. A click or a new text is a step in the history; typing and arrow keys are not.
function remember(isStep) {
  const view = { text: linked, start: shown.mentions[chosen]?.start }, last = history.state;
  if (view.text === last?.text && view.start === last?.start) return;
  history[isStep && last?.text ? "pushState" : "replaceState"](view, "");
}

function restore(view) {
  $("text").value = view?.text ?? "";
  if ($("text").value !== linked) return link({ start: view?.start });
  linkSoon.cancel();
  cancel("link");
  choose(shown.mentions.findIndex(({ start }) => start === view?.start));
}

async function link({ focus = false, isStep = false, start } = {}) {
  linkSoon.cancel();
  cancel("link");
  const text = $("text").value.toWellFormed?.() ?? $("text").value, started = performance.now();
  if (!text.trim()) return show("", []);
  $("status").textContent = "Linking…";
  try {
    const { mentions } = await ask("link", { body: { text, top: 5, explain: true }, lane: "link" });
    const time = Math.round(performance.now() - started);
    show(text, mentions, start);
    remember(isStep);
    $("status").textContent = mentions.length ? `${counted(mentions.length, "name")} in ${time} ms` : "No names found";
    if (focus) shown.marks[Math.max(chosen, 0)]?.focus();
  } catch (error) {
    show("", []);
    complain(error.message);
  }
}

function show(text, found, start) {
  linked = text;
  shown = markedText($("linked"), text, found, label, (number, entering) => {
    const byKey = shown.marks[number].matches(":focus-visible");
    choose(number);
    remember(entering || !byKey);
    if (entering) focusOn($("panel"));
  });
  $("result").hidden = !text;
  $("status").textContent = "";
  complain("");
  const same = shown.mentions.findIndex((mention) => mention.start === start);
  choose(narrow.matches || !found.length ? -1 : Math.max(same, 0));
}

function label({ entity, entity_name: name = entity, score }) {
  return {
    kind: entity === null ? "nil" : score < SURE ? "unsure" : "linked",
    title: `${name ?? NOT_IN_KB}, ${percent(score)}`,
    qualifier: name?.match(/ \(([^()]{1,24})\)$/)?.[1], // tells namesakes apart at a glance
  };
}

function choose(number) {
  const mention = shown.mentions[(chosen = number)];
  const telling = mainReasons(mention?.explanation ?? []).filter(({ weight }) => weight > 0);
  shown.select(number, telling.flatMap(({ words = [] }) => words.map(({ word }) => word)));
  $("panel").classList.toggle("open", Boolean(mention));
  $("detail").hidden = $("close").hidden = !mention;
  $("hint").hidden = Boolean(mention);
  if (!mention) return;
  $("detail").replaceChildren(
    ...describe(mention),
    element("h3", "caption", "Candidates"),
    sharesList(candidates(mention), mention.nil_score ?? (mention.entity === null ? mention.score : undefined), mention.entity),
    element("h3", "caption", "Why"),
    reasonsList(mention.explanation),
  );
  $("panel").scrollTop = 0;
  if (narrow.matches) shown.marks[number].scrollIntoView({ block: "nearest" });
}

// If it fails, the name alone will do.
const lookUp = (id, lane, use) => ask(`entity?${new URLSearchParams({ id })}`, { lane }).then(use, () => {});

function describe(mention) {
  const title = element("h2", "", isolated(mention.entity_name ?? mention.entity ?? NOT_IN_KB));
  const about = element("p", "");
  if (mention.entity === null) about.append("No known entity fits “", isolated(mention.text), "” well enough.");
  else lookUp(mention.entity, "entity", ({ url, description = "" }) => {
    if (/^https?:\/\//i.test(url ?? "")) title.append(Object.assign(anchor(url, title.firstChild), { target: "_blank", rel: "noreferrer" }));
    directed(Object.assign(about, { textContent: description }));
  });
  return [title, about];
}

// Only their descriptions tell namesakes apart.
function candidates({ ranking = [], ranking_names: names = [], entity: answer, entity_name: answerName }) {
  return ranking.map(({ entity, score }, number) => {
    const name = names[number] ?? (entity === answer && answerName || entity);
    if (names.indexOf(name) === names.lastIndexOf(name)) return { entity, score, name };
    const about = element("span", "quiet", entity);
    lookUp(entity, `candidate ${number}`, ({ description }) => {
      if (description) directed(Object.assign(about, { textContent: description.replace(/(?<=^.{90}).+/su, "…") }));
    });
    return { entity, score, name, about };
  });
}

function close() {
  const mark = shown.marks[chosen], wasInside = $("panel").contains(document.activeElement);
  if (narrow.matches || !wasInside) choose(-1);
  if (linked) remember(false);
  if (document.activeElement !== $("text")) mark?.focus();
}

async function start() {
  try {
    const info = await ask("info");
    $("model").textContent = `${counted(info.entities, "entity", "entities")} · ${counted(info.aliases, "name")}`;
    $("example").hidden = info.url_prefix !== EXAMPLE_WIKI;
    $("key-form").hidden = true;
    complain("");
    $("text").value ||= history.state?.text ?? "";
    if ($("text").value && !linked && !running.has("link")) link({ start: history.state?.start });
  } catch (error) {
    if (sessionStorage.getItem(KEY) || $("key-form").hidden) complain(error.message);
    if (!$("key-form").hidden) $("key").focus();
  }
}

$("text-form").onsubmit = (event) => (event.preventDefault(), link({ focus: true, isStep: true }));
$("key-form").onsubmit = (event) => {
  event.preventDefault();
  sessionStorage.setItem(KEY, $("key").value.trim());
  $("text").focus();
  start();
};
$("text").oninput = () => {
  directed($("text"), $("text").value.slice(0, 2000));
  linkSoon();
};
$("text").onkeydown = (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) $("text-form").requestSubmit();
};
$("example").onclick = () => {
  $("text").value = EXAMPLES[examplesShown++ % EXAMPLES.length];
  link({ isStep: true });
};
$("close").onclick = close;
addEventListener("keydown", (event) => event.key === "Escape" && close());
addEventListener("popstate", (event) => restore(event.state));
start();
