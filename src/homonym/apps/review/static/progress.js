const EXPORTS = [
  ["Table of mentions", "A row for each mention.", { Excel: "mentions.xlsx", CSV: "mentions.csv" }],
  ["Index", "An entry for each entity, as at the back of a book.", { Page: "index.html", Excel: "index.xlsx", CSV: "index.csv" }],
  ["Graph", "Who appears with whom.", { GEXF: "graph.gexf", GraphML: "graph.graphml", CSV: "graph.csv" }],
  ["TEI", "A file for each document, with its names marked.", { ZIP: "tei.zip" }],
  ["Results", "For homonym’s other commands.", { "JSON Lines": "results.jsonl" }],
];

async function download(name) {
  complain("");
  $("status").textContent = `Writing ${name}…`;
  try {
    const reply = await fetch(`export/${name}`);
    if (!reply.ok) throw new Error((await reply.json()).detail);
    const link = Object.assign(anchor(URL.createObjectURL(await reply.blob())), { download: name });
    link.click();
    setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
    $("status").textContent = `Exported ${name}.`;
  } catch (error) {
    $("status").textContent = "";
    complain(`${name} could not be written. ${error.message}`);
  }
}

function inWords({ name, text, mentions, document, target_name: target, merges, label, type, is_name: isName, instead_of: wrong, entity, apart_from: apart }) {
  const [only] = mentions?.length === 1 ? mentions : [];
  const written = name ?? text ?? only?.text, whom = isolatedText(target);
  const subject = written ? `“${isolatedText(written)}”` : mentions?.length > 1 ? `each of ${counted(mentions.length, "mention")}` : "a mention";
  if (merges?.length) return `${counted(merges.length, "entity", "entities")} merged into ${whom}`;
  if (entity && (label || type) && !name && document === undefined) return `${whom} got its ${label ? "name" : "type"}`;
  const verdict = isName === false ? "is not a name" : target ? `is ${whom}` : entity === null ? "is not in the knowledge base" : wrong ? "is the whole name" : "is a name";
  return `${subject} ${verdict}${apart ? ", split off" : ""}${name ? ", everywhere" : ""}`;
}

views.progress = async () => {
  const [progress, decisions, problems] = await Promise.all([read("progress"), request("api/decisions"), request("api/problems")]);
  const figures = Object.entries({ Documents: progress.documents, Mentions: progress.mentions, Decisions: progress.decisions, "Mentions decided": progress.decided });
  const section = (title, ...parts) => element("section", "card", element("h2", "", title), ...parts);
  const exported = ([title, about, files]) => element("li", "entry",
    element("div", "", element("strong", "", title), element("p", "quiet", about)),
    element("div", "size actions", element("span", "", ...Object.entries(files).flatMap(([label, name]) => {
      return [Object.assign(button(label, () => download(name)), { ariaLabel: `${title}: ${label}` }), " "];
    }))));
  const decided = (decision) => {
    const said = inWords(decision), place = decision.document === undefined ? decision.mentions?.[0] : decision;
    return element("li", "entry", element("div", "", sentence(said), place && element("p", "quiet", inDocument(place))),
      Object.assign(button("Undo", () => undo({ id: String(decision.id), said })), { ariaLabel: `Undo: ${said}` }));
  };
  const problem = ({ message, decisions: ids, kind }) => element("li", "entry", element("div", "", message),
    ...(kind === "conflict" ? ["earlier", "later"] : []).map((which, number) => {
      return button(`Undo the ${which}`, () => undo({ id: ids[number], said: `the ${which} of two conflicting decisions` }));
    }));
  return {
    title: "Progress",
    content: [
      section("Progress",
        element("dl", "figures", ...figures.map(([label, number]) => element("div", "", element("dt", "", label), element("dd", "", figure(number)))),
          element("div", "", element("dt", "", "Probably still wrong"), element("dd", "", estimate(progress)))),
        element("p", "quiet estimate", "This estimate comes from homonym’s own doubts, corrected by your answers. It is rough until you have answered some dozens of questions, and it leaves out names that were not found at all.")),
      problems.total > 0 && section("Problems", listing("problems", {}, problems, problem)),
      section("Export", element("ul", "rows", ...EXPORTS.map(exported))),
      section("Decisions", element("p", "quiet", `${decisions.total ? "The latest first. They are" : "None yet. They will be"} kept in `, isolated(progress.file), "."),
        listing("decisions", {}, decisions, decided)),
    ],
  };
};
