// An admin makes a key; its holder asks and reads, and is signed out when the key is revoked.
const assert = require("node:assert/strict");
const { chromium } = require("playwright-core");

const { CHROMIUM, URL: base, KEY, SCREENSHOTS } = process.env;
const QUESTION = "Is it safe to use SQLite in WAL mode on a network file system?";
const HOSTILE = `<script>window.ran = 1</script>

<img src="${base}/leak" onerror="window.ran = 1"> ![pixel](${base}/leak) [run](javascript:window.ran=1)
[data](data:text/html,x) <a href="javascript:window.ran=1">raw</a> [plain](https://example.com/)

<style>body { display: none }</style><iframe src="${base}/leak"></iframe><form><input autofocus onfocus="window.ran=1"></form>`;
const DESK = { width: 1280, height: 800 };
const PHONE = { width: 375, height: 740 };

const mishaps = [];

async function open(browser) {
  const page = await (await browser.newContext({ viewport: DESK, baseURL: base })).newPage();
  page.setDefaultTimeout(50_000);
  page.on("dialog", (dialog) => dialog.accept());
  page.on("pageerror", (error) => mishaps.push(error.message));
  page.on("console", (message) => /Content.Security.Policy/.test(message.text()) && mishaps.push(message.text()));
  page.on("request", (request) => request.url().startsWith(`${base}/ui`) || mishaps.push(request.url()));
  return page;
}

// No page may be wider than a phone.
async function look(page, name) {
  const shoot = (look) => SCREENSHOTS && page.screenshot({ path: `${SCREENSHOTS}/${name}-${look}.png`, fullPage: true });
  await shoot("light");
  await page.setViewportSize(PHONE);
  await page.emulateMedia({ colorScheme: "dark" });
  await shoot("dark");
  const width = await page.evaluate(() => document.documentElement.scrollWidth);
  if (width > PHONE.width) mishaps.push(`${name} is ${width} pixels wide`);
  await page.setViewportSize(DESK);
  await page.emulateMedia({ colorScheme: "light" });
}

async function signIn(page, key) {
  await page.goto("/ui");
  await page.getByLabel("Key").fill(key);
  await page.keyboard.press("Enter");
  await page.getByRole("heading", { name: "Overview" }).waitFor();
}

async function ask(page, way, text, calls) {
  await page.goto("/ui/ask");
  await page.getByRole("radio", { name: way }).check();
  await page.locator("textarea:visible").first().fill(text);
  await page.locator("#estimate dd").first().getByText(`${calls}`, { exact: true }).waitFor();
}

async function send(page) {
  await page.keyboard.press("Control+Enter");
  await page.waitForURL("**/ui/jobs/job_*");
}

const done = (page) => page.locator("h1 .pill", { hasText: "done" }).waitFor();
const texts = async (locator) => (await locator.allInnerTexts()).map((text) => text.trim());

async function makeKey(admin) {
  await admin.getByRole("link", { name: "Keys" }).click();
  await admin.getByLabel("Name").fill("laptop");
  await admin.getByLabel("Rights").selectOption("owner");
  await admin.getByRole("button", { name: "Create key" }).click();
  const key = await admin.locator("#secret").innerText();
  await admin.getByText("Change limits").first().click();
  await look(admin, "keys");
  return key;
}

async function convene(page) {
  await ask(page, /^Council/, QUESTION, 9);
  assert.match(await page.locator("#estimate").innerText(), /At list price\s+\$[\d.]+–\$[\d.]+/);
  await look(page, "ask");
  await send(page);
  await page.getByText("3 of 4").waitFor();
  assert.deepEqual(await texts(page.locator(".rounds .pill")), ["done", "done", "done", "working"]);
  await look(page, "running");
}

async function readCouncil(page) {
  await done(page);
  const headings = (await texts(page.locator("h2"))).map((heading) => heading.split(" ")[0]);
  assert.deepEqual(headings, ["Synthesis", "Dissent", "Answers", "Who", "Timeline", "Tokens"]);
  assert.equal(await page.locator("#synthesis strong").innerText(), "No, not from more than one host.");
  assert.match(await page.locator("#dissent h3").innerText(), /Against local-luna/);
  assert.equal(await page.locator("#dissent blockquote").count(), 3);
  const rows = (await texts(page.locator("#matrix tbody tr"))).map((row) => row.split(/\s+/).join(" "));
  assert.deepEqual(rows, ["local-sol own 1 2 3", "local-opus 1 own 2 3", "local-pro 1 2 own 3", "local-luna 1 2 3 own"]);
  const tops = await page.locator(".answers article").evaluateAll((all) => all.map((answer) => answer.offsetTop));
  assert.deepEqual(tops, Array(4).fill(tops[0]), "the answers stand side by side");
  assert.equal(await page.locator(".timeline .bar").count(), 9);
  assert.deepEqual(await texts(page.locator(".timeline .hint")), ["Answers", "Ballots", "Synthesis"]);
  await look(page, "council");
}

async function readModes(page) {
  await ask(page, /^Verify/, "SQLite is in the public domain.\nWAL mode works over NFS.", 2);
  await look(page, "ask-verify");
  await send(page);
  await done(page);
  assert.deepEqual(await texts(page.locator(".claim .pill")), ["disputed", "upheld"]);
  await look(page, "verify");

  await ask(page, /^Debate/, QUESTION, 4);
  await send(page);
  await done(page);
  const columns = await page.locator(".debate").evaluateAll((all) => all.map((section) => section.children.length));
  assert.deepEqual(columns, [2, 2, 2, 2, 2]);
  await look(page, "debate");
}

async function readHostileText(page) {
  await ask(page, /^One model/, `Hostile Markdown\n[[say:${HOSTILE}]]`, 1);
  await page.locator("[name=model]").selectOption("local-sol");
  await send(page);
  await done(page);
  const answer = page.locator(".prose");
  assert.match(await answer.innerText(), /<script>window.ran = 1<\/script>/);
  const tags = await answer.locator("*").evaluateAll((all) => all.map((element) => element.localName));
  assert.deepEqual([...new Set(tags)].sort(), ["a", "code", "p", "pre"]);
  assert.equal(await answer.locator("a").getAttribute("href"), "https://example.com/");
  assert.equal(await page.evaluate(() => window.ran), undefined);
  await look(page, "hostile");
}

async function tour(page, suffix, shown) {
  for (const [name, text] of Object.entries(shown)) {
    await page.getByRole("link", { name, exact: true }).click();
    await page.locator("main").getByText(text).first().waitFor();
    await look(page, name.toLowerCase() + suffix);
  }
}

async function main(browser) {
  const [admin, member] = [await open(browser), await open(browser)];
  await member.goto("/ui");
  await look(member, "sign-in");
  await signIn(admin, KEY);
  assert.equal(await admin.evaluate(() => document.cookie), "");
  await admin.locator(".provider", { hasText: "claude" }).getByText(/^Spares[1-9]/).waitFor();
  console.log("signed in");

  await signIn(member, await makeKey(admin));
  await tour(member, "-empty", { Jobs: "No jobs yet", Usage: "No calls in these 30 days" });
  console.log("made a key");
  await convene(member);
  console.log("saw the seats");
  await readCouncil(member);
  console.log("read the council");
  await readModes(member);
  console.log("read the modes");
  await readHostileText(member);
  console.log("read hostile text");

  await tour(member, "", { Jobs: QUESTION, Usage: "local-luna", Overview: /\d+% used/ });
  await admin.getByRole("button", { name: "Revoke laptop" }).click();
  await member.bringToFront();
  await member.getByRole("heading", { name: "Sign in" }).waitFor();
  assert.deepEqual(mishaps, []);
  console.log("signed out");
}

const args = ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"];
args.push("--disable-component-update", "--disable-sync", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1");
chromium.launch({ executablePath: CHROMIUM, args }).then((browser) => main(browser).finally(() => browser.close()));
