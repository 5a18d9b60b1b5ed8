// Sends each form on the API's page as a request, and shows the reply.
"use strict";

for (const form of document.querySelectorAll("form.route")) {
  const [request, answer] = form.querySelectorAll("pre");
  const body = () => form.querySelector("textarea")?.value;
  const quoted = (text) => `'${text.replaceAll("'", "'\\''")}'`;

  function address() {
    const query = new URLSearchParams([...new FormData(form)].filter(([, value]) => value));
    const path = form.dataset.path.replace(/\{(\w+)\}/, (_, name) => {
      query.delete(name);
      return encodeURIComponent(form.elements[name].value);
    });
    return `${location.origin}${path}${query.size ? "?" : ""}${query}`;
  }

  form.oninput = () => {
    const posted = body() === undefined ? "" : ` -H 'Content-Type: application/json' --data-raw ${quoted(body())}`;
    request.textContent = `curl ${quoted(address())}${posted}`;
  };
  form.oninput();

  form.querySelector(".copy").onclick = () => {
    getSelection().selectAllChildren(request);
    // Without a clipboard, as over plain HTTP, the request stays selected.
    navigator.clipboard?.writeText(request.textContent).catch(() => {});
  };

  form.onsubmit = async (event) => {
    event.preventDefault();
    Object.assign(answer, { textContent: "Waiting…", hidden: false });
    try {
      const reply = await fetch(address(), { method: form.dataset.verb, body: body() });
      answer.textContent = `${reply.status}\n${JSON.stringify(await reply.json(), null, 2)}`;
    } catch {
      answer.textContent = "The server gave no answer. Send it again.";
    }
  };
}
