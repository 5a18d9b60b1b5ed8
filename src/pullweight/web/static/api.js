// Sends each form on the API's page as a request, and shows the reply.
"use strict";

for (const form of document.querySelectorAll("form.route")) {
  form.onsubmit = async (event) => {
    event.preventDefault();
    const query = new URLSearchParams([...new FormData(form)].filter(([, value]) => value));
    const path = form.dataset.path.replace(/\{(\w+)\}/, (_, name) => {
      query.delete(name);
      return encodeURIComponent(form.elements[name].value);
    });
    const reply = await fetch(`${path}?${query}`, { method: form.dataset.verb, body: form.querySelector("textarea")?.value });
    const textContent = `${reply.status}\n${JSON.stringify(await reply.json(), null, 2)}`;
    Object.assign(form.querySelector("pre"), { textContent, hidden: false });
  };
}
