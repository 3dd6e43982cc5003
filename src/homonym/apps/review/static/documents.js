const LONGEST_NAME = 200;

views.documents = async ({ q = "", doubtful }) => {
  const controls = {
    q: field("Search by id or opening words", { type: "search", value: q })[1],
    doubtful: field("The most doubtful first", { type: "checkbox", checked: Boolean(doubtful) })[1],
  };
  const row = ({ id, date, opening, mentions, doubt }) => element("li", "entry",
    element("div", "", anchor(address("document", { id }), element("strong", "", isolated(String(id)))), ...tags({ type: date }),
      directed(element("p", "quiet about", opening))),
    element("p", "size quiet", element("span", "", counted(mentions, "mention")), doubted({ doubt, mentions })));
  const list = filtered("documents", await read("documents", { q, doubtful }), controls, ["document"], row);
  return { title: "Documents", content: [element("h2", "unseen", "Documents"), ...list] };
};

function labelOf({ entity, entity_name: name, cluster, score = 1, cluster_score: ofCluster = 1, decided }) {
  const kind = entity ? "linked" : cluster ? "new" : "nil";
  const now = `${name ?? entity ?? NOT_IN_KB}${kind === "new" ? " (new)" : ""}`;
  return {
    now,
    kind: `${kind} ${decided ? "decided" : score * ofCluster < SURE ? "unsure" : ""}`,
    title: `${now}, ${decided ? "decided" : percent(score * ofCluster)}`,
  };
}

// The selected part of a marked text, in code points and without white space at its ends.
function selectedSpan(container, characters) {
  const selection = getSelection(), range = selection.rangeCount && selection.getRangeAt(0);
  if (!range || !container.contains(range.commonAncestorContainer)) return null;
  const before = new Range();
  before.setStart(container, 0);
  before.setEnd(range.startContainer, range.startOffset);
  let start = Array.from(before.toString()).length, end = start + Array.from(range.toString()).length;
  while (start < end && /\s/.test(characters[start])) start++;
  while (start < end && /\s/.test(characters[end - 1])) end--;
  return start < end && end - start <= LONGEST_NAME ? { start, end } : null;
}

views.document = async ({ id, at, isCorrected }) => {
  const found = await read("document", { id }), body = element("div", "text");
  const hint = element("p", "quiet", "Choose a marked name to correct it, or select the words of one that was missed.");
  const panel = Object.assign(element("aside", "panel", hint), { ariaLabel: "The chosen name" });
  const mentions = found.mentions.toSorted((a, b) => a.start - b.start || b.end - a.end);
  const text = markedText(body, found.text, mentions, labelOf, choose);
  const keep = (start) => history.replaceState(history.state, "", address("document", { id, at: start }));
  let chosen = -1, selected;

  async function choose(number, entering) {
    const { start, end } = text.mentions[(chosen = number)];
    text.select(number);
    keep(start);
    panel.inert = true; // until it is about this name
    const { question } = await request(queried("mention", { document: found.id, start, end }), { lane: "part" }).catch((error) => (failed(error), {}));
    if (!question) return;
    const close = Object.assign(button("×", leave, "close"), { ariaLabel: "Close" });
    const { entity, cluster } = text.mentions[number], label = labelOf(text.mentions[number]).now;
    const now = element("p", "quiet", "Now: ", entity || cluster ? anchor(address("entity", { id: entity ?? cluster }), isolated(label)) : label);
    panel.replaceChildren(element("h2", "", quoted(question.text)), now, chooser(question, { then: () => redraw({ isCorrected: true }) }), close);
    Object.assign(panel, { inert: false, scrollTop: 0 }).classList.add("open");
    if (narrow.matches) text.marks[number].scrollIntoView({ block: "nearest" });
    if (entering) focusOn(panel.firstChild);
  }

  function leave() {
    if (narrow.matches) panel.classList.remove("open");
    text.marks[chosen]?.focus();
  }

  // A span over a marked name corrects that name's span.
  function mark(span) {
    const wrong = text.mentions.find((each) => overlap(each, span)), name = isolatedText(text.characters.slice(span.start, span.end).join(""));
    if (wrong?.start === span.start && wrong.end === span.end) return choose(text.mentions.indexOf(wrong), true);
    const decision = { document: found.id, ...span, ...(wrong ? { instead_of: [wrong.start, wrong.end] } : { is_name: true }) };
    change("decide", { decision }, `“${name}” is a name`, { then: () => (keep(span.start), redraw()) });
  }

  function markByTyping() {
    const [label, input] = field("The name, as it is written. Its first unmarked use is marked.", { required: true });
    openDialog("A missed name", [label], "Mark", () => {
      const isLetter = (place) => /[\p{Lu}\p{Ll}]/u.test(text.characters[place] ?? "");
      const free = [...occurrences(found.text, input.value)].filter((span) => !text.mentions.some((each) => overlap(each, span)));
      if (!free.length) return "The text has no unmarked use of that.";
      mark(free.find(({ start, end }) => !isLetter(start - 1) && !isLetter(end)) ?? free[0]);
    });
  }

  const marking = button("", () => mark(selected), "primary floating");
  Object.assign(marking, { hidden: true, onpointerdown: (event) => event.preventDefault() }); // the selection stays
  document.onselectionchange = () => {
    selected = body.isConnected && selectedSpan(body, text.characters);
    marking.hidden = !selected;
    if (!selected) return;
    marking.replaceChildren("Mark ", quoted(text.characters.slice(selected.start, selected.end).join("")), " as a name");
    if (narrow.matches) panel.classList.remove("open");
  };
  panel.onkeydown = (event) => event.key === "Escape" && leave();
  const keys = [["linked", "linked"], ["new", "new entity"], ["unsure", "unsure"], ["decided", "decided"]];
  const legend = element("p", "legend quiet", element("span", "", ...keys.flatMap(([kind, label]) => [element("span", `key ${kind}`, label), " "])),
    element("span", "keys", element("kbd", "", "←"), " ", element("kbd", "", "→"), " move between names"));
  const missed = keyed("M", button("Missed name", () => (selected ? mark(selected) : markByTyping())));
  const heading = element("div", "line actions", element("h2", "", isolated(String(found.id))), missed);
  return {
    title: String(found.id),
    content: [element("div", "beside", element("div", "", element("section", "card", heading, body, legend), marking), panel)],
    async shown() {
      const number = text.mentions.findIndex(({ end }) => end > Number(at));
      if (number < 0) return;
      text.marks[number].focus();
      if (!(isCorrected && narrow.matches)) choose(number, false);
    },
  };
};
