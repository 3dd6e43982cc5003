const inDocument = ({ document, start }) => anchor(address("document", { id: document, at: start }), isolated(String(document)));

// A passage without the words that its ends cut in two.
function trimmed({ before, text, after }, reach) {
  if (before.length >= reach) before = `…${before.slice(-reach).replace(/^\S{0,20}\s+/, "")}`;
  if (after.length >= reach) after = `${after.slice(0, reach).replace(/\s+\S{0,20}$/, "")}…`;
  return { before: before.toWellFormed?.() ?? before, text, after: after.toWellFormed?.() ?? after };
}

views.questions = async ({ again }) => {
  const { question } = await (again ? read("mention", placeOf(again)) : read("question"));
  if (!question) {
    const unskip = () => exclusively(() => request("api/unskip", { body: {} }).then(() => redraw()));
    const rest = element("div", "row", button("Ask the skipped ones again", unskip), anchor("#progress", "Export the results"));
    return { title: "Questions", content: [element("section", "card", element("h2", "", "No questions are left"), rest)] };
  }
  question.settles ??= again?.settles;
  const options = { question, then: () => redraw({ top: 0 }) };
  const skip = () => change("skip", placeOf(question), `Skipped “${isolatedText(question.text)}”`, options);
  const heading = element("h2", "", "Who or what is ", quoted(question.text), "?");
  const context = Object.assign(passage(trimmed(question, narrow.matches ? 110 : 200), ""), { id: "passage" });
  heading.setAttribute("aria-describedby", context.id);
  const settles = question.settles > 1 ? `An answer bears on ${figure(question.settles)} mentions of this name.` : "It is the only open mention of its kind.";
  const asking = element("section", "card", heading, context, element("p", "quiet", "In ", inDocument(question), ". ", settles));
  return { title: "Questions", content: [element("div", "chooser wide", asking, chooser(question, options, keyed("S", button("Skip", skip))))] };
};
