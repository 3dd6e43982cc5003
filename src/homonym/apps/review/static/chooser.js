// The ways to answer for one mention, in a question or beside a document.
const TYPES = ["person", "place", "organization"];
const SHORT_DESCRIPTION = 70; // characters, which fit a phone’s two lines

// A control that a key works too.
function keyed(key, control, into = control) {
  control.ariaKeyShortcuts = key;
  into.prepend(Object.assign(element("kbd", "keys", key), { ariaHidden: "true" }), " ");
  return control;
}

function tags({ type, is_cluster: isNew }) {
  return [isNew && " ", isNew && element("span", "tag new", "new"), type && " ", type && element("span", "tag", isolated(String(type)))];
}

function choice(candidate, among, onclick) {
  const { name, description, probability, id } = candidate;
  const isAlike = among.some((other) => other !== candidate && other.name === name && other.description === description);
  const about = [description, isAlike && id].filter(Boolean).join(" · "), isRated = typeof probability === "number";
  const line = element("span", "line", element("strong", "", isolated(name), ...tags(candidate)), isRated && element("span", "quiet", percent(probability)));
  const made = button(element("span", "", line, about && directed(element("span", "quiet about", about))), (event) => {
    if (event.detail < 2) onclick(); // the second click of a pair would land on the next question
  });
  return made;
}

function pickEntity(title, query, picked, but) {
  const [label, input] = field("Name or id", { value: query, enterKeyHint: "search" }); // a search field would swallow Escape
  const list = element("ol", "choices"), status = Object.assign(element("p", "quiet"), { role: "status" });
  const search = () => request(queried("search", { q: input.value }), { lane: "search" }).then(({ candidates }) => {
    const found = candidates.filter(({ id }) => id !== but);
    status.textContent = found.length ? `${figure(found.length)} found` : "Nothing found";
    list.replaceChildren(...found.map((each) => element("li", "", choice(each, found, () => (dialog.close(), picked(each))))));
  }, (error) => (status.textContent = error.message));
  const searchSoon = afterPause(search, 150);
  const dialog = openDialog(title, [label, status, list], null, () => {
    searchSoon.cancel();
    search().then(() => list.querySelector("button")?.focus());
  });
  input.oninput = searchSoon;
  dialog.onkeydown = (event) => {
    const stops = [input, ...list.querySelectorAll("button")], step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step) event.preventDefault(), stops[stops.indexOf(document.activeElement) + step]?.focus();
  };
  search();
}

function describeEntity(title, action, { name, type }, done, { withDescription = false } = {}) {
  const fields = [field("Name", { value: name, required: true, pattern: ".*\\S.*" }), field("Type", { value: type ?? "" })];
  if (withDescription) fields.push(field("Description"));
  const types = Object.assign(element("datalist", "", ...TYPES.map((each) => new Option(each))), { id: "types" });
  fields[1][1].setAttribute("list", types.id);
  openDialog(title, [...fields.map(([label]) => label), types], action, () => void done(...fields.map(([, input]) => input.value.trim())));
}

// Where `wanted` stands in `text`, in code points. Any white space matches any other.
function* occurrences(text, wanted) {
  const pattern = wanted.trim().replace(/[\\^$.*+?()[\]{}|]/g, "\\$&").replace(/['’]/g, "['’]").replace(/\s+/g, "\\s+");
  let start = 0, passed = 0;
  for (const { 0: found, index } of pattern ? text.matchAll(new RegExp(pattern, "giu")) : []) {
    start += Array.from(text.slice(passed, index)).length;
    passed = index;
    yield { start, end: start + Array.from(found).length };
  }
}

const overlap = (one, other) => one.start < other.end && other.start < one.end;

function correctSpan(question, done) {
  const [label, input] = field("The whole name, as it is written there", { value: question.text, required: true });
  const offset = question.start - Array.from(question.before).length;
  const near = { before: question.before.slice(-80), text: question.text, after: question.after.slice(0, 80) };
  openDialog("Correct the span", [passage(near, "linked"), label], "Correct", () => {
    const spans = [...occurrences(question.before + question.text + question.after, input.value)];
    const span = spans.map(({ start, end }) => ({ start: start + offset, end: end + offset })).find((each) => overlap(each, question));
    if (!span) return "That does not stand at this place in the text.";
    if (span.start === question.start && span.end === question.end) return "That is the span that it has now.";
    done(span, input.value.trim());
  });
}

// `options` go to `change`. `more` are further buttons.
function chooser(question, options, ...more) {
  const name = `“${isolatedText(question.text)}”`, place = placeOf(question), { candidates, nil_probability: nil } = question;
  const [scope, everywhere] = field(["Answer for ", quoted(question.text), " everywhere"], { type: "checkbox" });
  const asked = () => (options.question && !everywhere.checked ? { asked: true } : {});
  const said = (what) => `${name} ${what}${everywhere.checked ? ", everywhere" : ""}`;
  const decide = (verdict, what) => {
    const subject = everywhere.checked ? { name: question.text } : place;
    return change("decide", { decision: { ...subject, ...verdict, ...asked() } }, said(what), options);
  };
  const pick = ({ id, name }) => decide({ entity: id }, `is ${isolatedText(name)}`);
  const create = (label, type, description) => {
    const subject = everywhere.checked ? { name: question.text } : { ...place, ...asked() };
    change("create", { subject, label, type, description }, said(`is the new entity ${isolatedText(label)}`), options);
  };
  const respan = (span, text) => {
    const decision = { ...place, ...span, instead_of: [place.start, place.end] };
    change("decide", { decision }, `the name is “${isolatedText(text)}”`, options);
  };

  const choices = candidates.map((each, number) => {
    const made = choice(each, candidates, () => pick(each));
    if (each.id === question.answer) made.classList.add("present"), made.append(element("i", "unseen", "the present answer"));
    return number < 9 ? keyed(`${number + 1}`, made) : made;
  });
  const outside = nil !== null && keyed("0", choice({ name: NOT_IN_KB, probability: nil }, [], () => decide({ entity: null }, "is not in the knowledge base")));
  const search = () => pickEntity("Search for its entity", question.text, pick);
  const rest = nil === null ? 0 : candidates.reduce((left, { probability }) => left - probability, 1 - nil);
  const unlisted = rest >= 0.005 && keyed("/", choice({ name: "Search for another entity", probability: rest }, [], search));
  const actions = element("div", "row actions",
    !unlisted && keyed("/", button("Search", search)),
    keyed("N", button("New entity", () => describeEntity("A new entity", "Create", { name: question.text }, create, { withDescription: true }))),
    keyed("X", button("Not a name", () => decide({ is_name: false }, "is not a name"))),
    keyed("W", button("Wrong span", () => correctSpan(question, respan))),
    ...more);
  const list = element("ol", "choices", ...[...choices, unlisted, outside].filter(Boolean).map((each) => element("li", "", each)));
  if (candidates.some(({ description }) => description.length > SHORT_DESCRIPTION)) {
    const unfold = button("Full descriptions", () => (unfold.ariaPressed = list.classList.toggle("unfolded")));
    actions.append(Object.assign(keyed("D", unfold), { ariaPressed: false }));
  }
  everywhere.ariaKeyShortcuts = "E";
  scope.append(Object.assign(element("kbd", "keys", "E"), { ariaHidden: "true" }));
  return element("div", "", list, scope, actions);
}
