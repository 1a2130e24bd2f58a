// Every page works without this script. It keeps pages current, and asks before what cannot be undone.

const parse = async (response) => new DOMParser().parseFromString(await response.text(), "text/html");

// Fetches the page anew for as long as its live part asks for that.
async function follow() {
  let shown = document.getElementById("live")?.outerHTML;
  for (let live; (live = document.querySelector("#live[data-every]")); ) {
    await new Promise((resolve) => setTimeout(resolve, live.dataset.every));
    if (document.hidden) continue;
    const response = await fetch(location.href, { redirect: "manual" }).catch(() => null);
    // The session has ended, or what the page showed is gone.
    if (response?.type === "opaqueredirect" || response?.status === 404) return location.reload();
    const fresh = response?.ok && (await parse(response).catch(() => null))?.getElementById("live");
    document.body.classList.toggle("offline", !fresh);
    if (!fresh || fresh.outerHTML === shown) continue;
    shown = fresh.outerHTML;
    replace(live, fresh);
  }
}

// Keeps the keyboard's place, and what the reader has unfolded.
function replace(old, fresh) {
  const stops = (root) => [...root.querySelectorAll("a, button, summary")];
  const focused = old.contains(document.activeElement) && document.activeElement.outerHTML;
  const unfolded = [...old.querySelectorAll("details[id][open]")].map((details) => details.id);
  old.replaceWith(fresh);
  for (const id of unfolded) document.getElementById(id)?.setAttribute("open", "");
  stops(fresh).find((stop) => stop.outerHTML === focused)?.focus({ preventScroll: true });
}

// Shows the calls and the estimate for the form as it stands.
function estimateAsTyped(form) {
  let timer, request;
  async function estimate() {
    request?.abort();
    request = new AbortController();
    const body = new URLSearchParams(new FormData(form));
    const answer = fetch(form.dataset.estimate, { method: "POST", body, signal: request.signal });
    const fresh = (await answer.then(parse).catch(() => null))?.getElementById("estimate");
    if (fresh) document.getElementById("estimate").replaceChildren(...fresh.childNodes);
  }
  form.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(estimate, 200);
  });
  form.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) form.requestSubmit();
  });
}

document.addEventListener("submit", (event) => {
  const question = event.target.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
});

for (const button of document.querySelectorAll("[data-copy]")) {
  // Browsers offer the clipboard only over TLS and on loopback.
  button.hidden = !navigator.clipboard;
  button.addEventListener("click", async () => {
    await navigator.clipboard.writeText(document.getElementById(button.dataset.copy).textContent);
    button.textContent = "Copied";
  });
}

document.querySelectorAll("form[data-estimate]").forEach(estimateAsTyped);
follow();
