import assert from "node:assert/strict";
import { after, test } from "node:test";

import { apply, launchBrowser, open, screenshot, sees, serve } from "./support.js";

const browser = await launchBrowser();
after(() => browser.close());

// How many pixels of the chart have the colour that the style sheet has now.
function pixelsOf(page, title, tone) {
  return page
    .locator(".chart", { hasText: title })
    .locator("canvas")
    .evaluate((canvas, name) => {
      const wanted = getComputedStyle(canvas).getPropertyValue(`--${name}`).match(/\w\w/g);
      const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
      const matches = (at) => wanted.every((hex, part) => Math.abs(data[at + part] - parseInt(hex, 16)) < 8);
      return data.filter((_, at) => at % 4 === 0 && matches(at)).length;
    }, tone);
}

test("it names the bottleneck under load, and its forms move it", async (t) => {
  const server = await serve(t, "max = 24\nqueue = 200\ndb-connections = 4");
  const page = await open(t, browser, server.admin);
  await sees(page, "#bottleneck", "Idle");

  server.load("/db?ms=50", 100);
  await sees(page, "#bottleneck", "Downstream db is the limit: it has 4 places");
  await sees(page, ".downstream.limiting", "4 held of 4");
  await page.locator(".pool").first().locator("i.busy").nth(23).waitFor();
  await sees(page, "#advice", "would only wait for downstream db");

  await apply(page.locator("form.downstreams"), { capacity: "40" });
  await sees(page, "#bottleneck", "The workers of pool default are the limit");

  const form = page.locator("form.pools");
  await apply(form, { max: "none" });
  await sees(page, "form.pools output", "max must be a whole number");
  await form.locator('[name="policy"]').selectOption("discard-oldest");
  await form.locator('[name="core-timeout"]').check();
  await apply(form, { max: "32", "queue-timeout": "3s" });
  await sees(page, ".pool", "32 busy");
  const { default: pool } = await server.pools();
  assert.deepEqual(
    [pool.max, pool.core, pool.policy, pool["core-timeout"], pool["queue-timeout"]],
    [32, 32, "discard-oldest", true, "3s"],
  );

  await page.locator("#advice button").click();
  assert.equal(await form.locator(".edited").count(), 2);

  for (const colorScheme of ["light", "dark"]) {
    await page.emulateMedia({ colorScheme });
    await page.waitForResponse("**/live");
    await screenshot(page, colorScheme);
    assert.ok((await pixelsOf(page, "Offered and served", "green")) > 50, colorScheme);
  }
  await page.setViewportSize({ width: 360, height: 740 });
  await screenshot(page, "phone");
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360);
  assert.deepEqual(page.faults, []);
});

test("it shows the signs of overload, in the pool that has them", async (t) => {
  const server = await serve(
    t,
    `max = 2\nstuck-after = "200ms"\nqueue-timeout = "500ms"\ndb-connections = 1
     [pools.reports]\nmax = 16\nqueue-timeout = "500ms"\nroutes = ["/db"]`,
  );
  const page = await open(t, browser, server.admin);
  const leave = server.trickle("/sleep?ms=60000", 20);
  await sees(page, "#bottleneck", "Stuck workers are the limit in pool default");
  for (const badge of ["2 stuck", "expired", "newest first"])
    await sees(page, ".pool.limiting .badge", badge);
  await screenshot(page, "stuck");
  const leaveReports = server.trickle("/db?ms=50", 10);
  await sees(page, '.pool:has-text("reports") .badge', /limit \d/);
  leaveReports();
  leave();
  await sees(page, ".badge", "cancelled");

  await page.getByRole("button", { name: "reports" }).click();
  await sees(page, ".chart figcaption", "Workers reports");
  await apply(page.locator("form.pools"), { queue: "unbounded" });
  await sees(page, '.pool:has-text("reports")', "0 of unbounded");
  assert.deepEqual(page.faults, []);
});

test("it asks for the token", async (t) => {
  const server = await serve(t, 'admin-token = "sésame"\nmode = "thread-per-request"');
  const page = await open(t, browser, server.admin);
  const form = page.locator("form.downstreams");
  await page.getByLabel("admin token").fill("wrong");
  await apply(form, { capacity: "3" });
  await sees(page, "output", "The admin token is missing or wrong");
  await page.getByLabel("admin token").fill("sésame");
  await apply(form, {});
  await sees(page, ".downstream", "0 held of 3");
  assert.deepEqual(page.faults, []);
});

test("it says why its form is off, and when the server has gone", async (t) => {
  const server = await serve(t, "");
  // The page as it is seen through a proxy, which passes on a Host that is not loopback.
  const page = await open(t, browser, server.admin);
  await page.route("**/live", async (route) => {
    await route.fulfill({ response: await route.fetch({ headers: { host: "admin.example" } }) });
  });
  await sees(page, "#forms-off", "The form is off: without an admin-token");
  assert.ok(await page.locator('[name="max"]').isDisabled());

  await page.unrouteAll({ behavior: "wait" });
  server.kill();
  await sees(page, "#bottleneck", "The server does not answer");
  assert.deepEqual(page.faults, []);
});

test("names stay text", async (t) => {
  const name = "<b>bold</b>";
  const server = await serve(t, "");
  const page = await open(t, browser, server.admin);
  // The demo has no such names and no metrics of its own, so they are added to its report.
  await page.route("**/live", async (route) => {
    const json = await (await route.fetch()).json();
    json.pools[1].name = json.downstreams[0].name = json.bottleneck.sentence = name;
    json.metrics.series.push({ name: "orders_total", help: name, labels: [`shop=${name}`], value: 7 });
    await route.fulfill({ json });
  });
  for (const place of ["#bottleneck", ".pool", ".downstream", "#pool-choice", "figcaption", "form"]) {
    await sees(page, place, name);
  }
  assert.deepEqual(await page.locator("#own-metrics td").allTextContents(), [
    "orders_total",
    `shop=${name}`,
    "7",
  ]);
  await page.unrouteAll({ behavior: "wait" });
  assert.deepEqual(page.faults, []);
});
