const running = new Map();

// A request cancels the one of its `lane` that is still running, whose promise then never settles.
async function request(path, { body, headers = {}, lane } = {}) {
  cancel(lane);
  const controller = new AbortController(), { signal } = controller;
  if (lane) running.set(lane, controller);
  const options = { signal, headers: { "Content-Type": "application/json", ...headers } };
  if (body) Object.assign(options, { method: "POST", body: JSON.stringify(body) });
  const reply = await fetch(path, options).catch(() => null);
  const answer = await reply?.json().catch(() => ({}));
  if (signal.aborted) return new Promise(() => {});
  if (running.get(lane) === controller) running.delete(lane);
  if (reply?.ok) return answer;
  const cause = reply ? `The server answered with status ${reply.status}.` : "The server does not answer. Is it still running?";
  throw Object.assign(new Error(answer?.detail ?? cause), { status: reply?.status });
}

function cancel(lane) {
  running.get(lane)?.abort();
}

function complain(message) {
  $("error").textContent = message;
  $("error").hidden = !message;
}
