// Reading from the session, and changing it.
const UNDO = "homonym undo";
const views = {}; // by name: each takes the address's values, and resolves to {title, content, shown?}
let seen; // the version of the decisions that the screen was drawn from
let isChanging = false;

const queried = (route, values = {}) => `api/${route}?${new URLSearchParams(Object.entries(values).filter(([, value]) => value || value === 0))}`;
const placeOf = ({ document, start, end }) => ({ document, start, end });
const quoted = (text) => element("span", "", "“", isolated(text), "”");
const isolatedText = (text) => `\u2068${text}\u2069`;
const failed = (error) => complain(error.message);

// What the screen is drawn from.
async function read(route, values, lane = "view") {
  const answer = await request(queried(route, values), { lane });
  seen = answer.version;
  return answer;
}

function listing(route, values, { items, total }, row) {
  const more = (offset) => request(queried(route, { ...values, offset })).then(({ items }) => items, (error) => (failed(error), []));
  return paged(items, total, more, row);
}

// Each tab undoes only its own changes.
const undoable = () => JSON.parse(sessionStorage.getItem(UNDO) ?? "[]");

function keepUndoable(steps) {
  sessionStorage.setItem(UNDO, JSON.stringify(steps.slice(-200)));
  $("undo").hidden = !steps.length;
}

// One at a time, until the screen shows its result, so that a doubled key answers nothing unseen.
async function exclusively(action) {
  if (isChanging) return;
  isChanging = true;
  $("view").ariaBusy = "true";
  try {
    complain("");
    await action();
    updateTally();
  } catch (error) {
    $("status").textContent = "";
    failed(error);
  } finally {
    isChanging = false;
    $("view").ariaBusy = "false";
  }
}

// The server replies only once the change is on disk. `question` is asked again after an undo.
function change(route, body, said, { question, then = redraw } = {}) {
  return exclusively(async () => {
    const { id } = await request(`api/${route}`, { body: { ...body, seen } }).catch((error) => {
      throw new Error(`${error.status ? "Not saved." : "It may not be saved."} ${error.message}`);
    });
    $("status").textContent = id ? `Saved: ${said}.` : `${said}.`;
    keepUndoable([...undoable(), { id, said, question: question && { ...placeOf(question), settles: question.settles } }]);
    await then();
  });
}

function undo({ id, said, question } = undoable().at(-1) ?? {}) {
  return said && exclusively(async () => {
    const { undone } = id ? await request("api/undo", { body: { id } }) : { undone: true };
    keepUndoable(id ? undoable().filter((step) => step.id !== id) : undoable().slice(0, -1));
    $("status").textContent = `${undone ? "Undone" : "Already undone"}: ${said}.`;
    await redraw({ again: question });
  });
}

function estimate({ wrong, wrong_low: low, wrong_high: high }) {
  return `about ${figure(wrong)} (${figure(low)} to ${figure(high)})`;
}

function updateTally() {
  request("api/progress", { lane: "tally" }).then((progress) => {
    const { decisions, mentions, wrong, problems } = progress;
    $("tally").replaceChildren(...separated([
      counted(decisions, "decision"),
      `about ${figure(wrong)} of ${counted(mentions, "mention")} wrong`,
      problems > 0 && Object.assign(anchor("#progress", counted(problems, "problem")), { className: "low" }),
    ]));
  }, () => {}); // the view reports it
}

// Its promise settles even if a later drawing cancels this one.
let drawn = () => {};
function redraw(more = {}) {
  drawn();
  return new Promise((resolve) => {
    drawn = resolve;
    draw(more).catch(failed).finally(resolve);
  });
}

async function draw(more) {
  const values = addressed(), name = Object.hasOwn(views, values.view) ? values.view : "questions";
  cancel("part");
  markTab({ entity: "entities", document: "documents" }[name] ?? name);
  const { title, content, shown } = await views[name]({ ...values, ...more }).catch((error) => {
    return { title: "Error", content: [element("h2", "", "This cannot be shown"), element("p", "", error.message)] };
  });
  document.title = `${title} · homonym review`;
  $("view").replaceChildren(...content.filter(Boolean));
  focusOn($("view").querySelector("h2"), { preventScroll: true });
  if (more.top !== undefined) scrollTo(0, more.top);
  await shown?.();
}

function field(label, properties = {}) {
  const input = Object.assign(element("input", ""), { dir: "auto", autocomplete: "off", spellcheck: false }, properties);
  return [input.type === "checkbox" ? element("label", "check", input, element("span", "", ...[label].flat())) : element("label", "", label, input), input];
}

// A modal form. It stays open if `submit` returns a complaint.
function openDialog(title, parts, action, submit) {
  const complaint = Object.assign(element("p", "low"), { role: "alert" });
  const buttons = element("div", "row", action && element("button", "primary", action), button("Cancel", () => dialog.close()));
  const form = element("form", "", element("h2", "", title), ...parts, complaint, buttons);
  const dialog = Object.assign(element("dialog", "card", form), { ariaLabel: title, onclose: () => dialog.remove() });
  form.onsubmit = (event) => {
    event.preventDefault();
    complaint.textContent = submit() ?? "";
    if (action && !complaint.textContent) dialog.close();
  };
  document.body.append(dialog);
  dialog.showModal();
  dialog.querySelector("input").select();
  return dialog;
}

// A list whose filters are kept in the address. `controls` are inputs, by the name of their value.
function filtered(route, first, controls, noun, row) {
  const status = Object.assign(element("p", "quiet"), { role: "status" }), list = element("div", "card listing");
  const values = () => Object.fromEntries(Object.entries(controls).map(([key, input]) => [key, input.type === "checkbox" ? input.checked : input.value]));
  function fill(answer) {
    status.textContent = counted(answer.total, ...noun);
    list.replaceChildren(listing(route, values(), answer, row));
  }
  const refresh = afterPause(() => {
    if (!list.isConnected || addressed().view !== route) return;
    history.replaceState(history.state, "", address(route, values()));
    read(route, values(), "part").then(fill, failed);
  }, 150);
  const form = element("form", "filters", ...Object.values(controls).map((input) => input.parentNode));
  Object.assign(form, { role: "search", oninput: refresh, onsubmit: (event) => event.preventDefault() });
  fill(first);
  return [form, status, list];
}

const doubted = ({ doubt, mentions }) => doubt >= 0.5 && element("span", doubt > mentions / 4 ? "low" : "", `about\u00a0${figure(Math.round(doubt))}\u00a0wrong`);
