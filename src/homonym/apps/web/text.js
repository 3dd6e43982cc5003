const SURE = 0.7;
const WORD_REACH = 300; // characters on each side of a mention in which its telling words are marked
const RIGHT_TO_LEFT = /[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc\u{10800}-\u{10fff}\u{1e800}-\u{1efff}]/gu;

// By most of its letters: a browser goes by the first, which may belong to a foreign name.
function directed(node, text = node.textContent) {
  const letters = text.match(/\p{L}/gu)?.length ?? 0;
  node.dir = (text.match(RIGHT_TO_LEFT)?.length ?? 0) * 2 > letters ? "rtl" : "ltr";
  return node;
}

function passage({ before, text, after }, kind, tag = "p") {
  return directed(element(tag, "passage", before, element("mark", kind, text), after));
}

// A text with its names marked, which are one stop for Tab: arrow keys move among them.
// `label(mention)` gives {kind, title, qualifier}. `choose(number, entering)` hears of clicks and keys.
function markedText(container, text, found, label, choose) {
  const characters = Array.from(text); // offsets count code points
  const mentions = [], marks = [], lines = [element("div", "")];
  let at = 0, current = -1;
  function addGap(end) {
    for (const piece of characters.slice(at, end).join("").split(/(?<=\n)/)) {
      lines.at(-1).append(piece);
      if (piece.endsWith("\n")) lines.push(element("div", ""));
    }
  }
  for (const mention of found) {
    if (mention.start < at) continue;
    addGap(mention.start);
    const { kind, title, qualifier } = label(mention), number = marks.length;
    const mark = element("mark", kind, characters.slice(mention.start, mention.end).join(""));
    Object.assign(mark, { title, role: "button", tabIndex: number ? -1 : 0 });
    if (qualifier) mark.dataset.qualifier = qualifier;
    mark.onclick = () => choose(number, false);
    mark.onkeydown = (event) => onKey(event, number);
    marks.push(lines.at(-1).appendChild(mark));
    mentions.push(mention);
    at = mention.end;
  }
  addGap(characters.length);
  container.replaceChildren();
  for (const line of lines) container.append(directed(line));

  function onKey(event, number) {
    const right = marks[number].parentNode.dir === "rtl" ? -1 : 1;
    const steps = { Enter: 0, " ": 0, ArrowRight: right, ArrowLeft: -right, Home: -number, End: -1 - number };
    if (!(event.key in steps) || event.altKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    const next = (number + steps[event.key] + marks.length) % marks.length;
    marks[next].focus();
    choose(next, event.key === "Enter" || event.key === " ");
  }

  function select(number, words = []) {
    marks[current]?.removeAttribute("aria-current");
    for (const word of container.querySelectorAll(".telling")) word.replaceWith(word.textContent);
    current = number;
    if (!marks[number]) return;
    container.querySelector("mark[tabindex='0']").tabIndex = -1;
    marks[number].tabIndex = 0;
    marks[number].setAttribute("aria-current", "true");
    if (words.length) markWords(container, marks[number], words);
  }
  return { mentions, marks, select, characters };
}

// An explanation names words, not places, so the nearest use of each is marked.
function markWords(container, mark, words) {
  container.normalize();
  const wanted = new Set(words.map((word) => word.toLowerCase())), nearest = new Map();
  for (const step of ["previousNode", "nextNode"]) {
    const walker = document.createTreeWalker(container, NodeFilter.SHOW_TEXT);
    walker.currentNode = mark.firstChild;
    for (let node, passed = 0; passed < WORD_REACH && (node = walker[step]()); passed += node.length) {
      if (node.parentNode.tagName === "MARK") continue;
      for (const { 0: word, index } of node.data.matchAll(/[\p{L}\p{M}\p{N}]+/gu)) {
        const key = word.toLowerCase(), distance = passed + (step === "nextNode" ? index : node.length - index);
        if (!wanted.has(key) || distance >= (nearest.get(key)?.distance ?? WORD_REACH)) continue;
        const range = new Range();
        range.setStart(node, index);
        range.setEnd(node, index + word.length);
        nearest.set(key, { distance, range });
      }
    }
  }
  for (const { range } of nearest.values()) range.surroundContents(element("span", "telling"));
}

// Without case, accents, apostrophes or other punctuation, so that `O’Brien, Jöhn` finds `John O'Brien`.
function fold(text) {
  const bare = text.replace(/['’‘ʼʻ`´′]/g, "").normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
  const plain = { ß: "ss", ł: "l", ø: "o", đ: "d", æ: "ae", œ: "oe", ı: "i", ς: "σ" };
  return bare.replace(/[ßłøđæœıς]/g, (letter) => plain[letter]).replace(/[\p{P}\s]+/gu, " ");
}
