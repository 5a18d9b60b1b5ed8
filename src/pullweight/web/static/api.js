// Sends each form on the API's page as a request, and shows the reply.
"use strict";

function picture(content) {
  const reader = new FileReader();
  reader.readAsDataURL(content);
  return new Promise((resolve) => { reader.onload = () => resolve(pullweight.element("img", { src: reader.result, alt: "The card" })); });
}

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
    const format = form.elements.format && (form.elements.format.value || form.elements.format.placeholder);
    request.textContent = `curl ${quoted(address())}${posted}${format && format !== "text" ? ` -o ${quoted(`card.${format}`)}` : ""}`;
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
      const kind = reply.headers.get("Content-Type");
      if (kind.startsWith("image/")) return answer.replaceChildren(`${reply.status}\n`, await picture(await reply.blob()));
      answer.textContent = `${reply.status}\n${kind.includes("json") ? JSON.stringify(await reply.json(), null, 2) : await reply.text()}`;
    } catch {
      answer.textContent = "The server gave no answer. Send it again.";
    }
  };
}
