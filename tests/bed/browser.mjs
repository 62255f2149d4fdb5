// Runs each line of its input in a headless Chromium at a phone's size, and prints a line of JSON for it.
import { createRequire } from "node:module";
import { createInterface } from "node:readline";

const { chromium } = createRequire(`${process.env.BEACON_TEST_BROWSER}/`)("playwright-core");
const browser = await chromium.launch({
  executablePath: process.argv[2],
  args: ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"],
});
const context = await browser.newContext({ viewport: { width: 360, height: 740 }, hasTouch: true, isMobile: true });
const page = await context.newPage();
page.setDefaultTimeout(60000);
const requested = [];
const errors = [];
page.on("request", (request) => requested.push(request.url()));
page.on("pageerror", (error) => errors.push(error.message));
page.on("dialog", () => errors.push("a dialog opened"));

for await (const line of createInterface({ input: process.stdin })) {
  const run = new Function("page", "context", "requested", "errors", `return (async () => ${JSON.parse(line)})()`);
  const outcome = await run(page, context, requested, errors).then(
    (value) => ({ value: value ?? null }),
    async (error) => ({ error: `${error.message}\n${await page.innerText("body")}` }),
  );
  console.log(JSON.stringify(outcome));
}
await browser.close();
