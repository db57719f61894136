// Opens examples/browser in Chromium, whose WebGPU runs on SwiftShader, and holds the page to the same sums in JavaScript.
// Arguments: the folder where scripts/install-web-tools installs, and the folder of the built example.

import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { createRequire } from "node:module";
import { extname, join } from "node:path";

const [tools, example] = process.argv.slice(2);
const { chromium } = createRequire(`${tools}/`)("playwright-core");
const SIZE = 256;
const MAX_STEPS = 64;
const TYPES = { ".html": "text/html", ".mjs": "text/javascript" };

/**
 * @param {number} column
 * @param {number} row
 * @returns {number} the steps after which the kernel leaves this pixel
 */
function stepsAt(column, row) {
    const one = 1n << 28n;
    const [real, imaginary] = [column, row].map((place) => (3n * one * BigInt(place)) / BigInt(SIZE));
    let [x, y, steps] = [0n, 0n, 0];
    for (; steps < MAX_STEPS && x * x + y * y <= 4n * one * one; steps++) {
        [x, y] = [((x * x - y * y) >> 28n) + real - 2n * one, ((2n * x * y) >> 28n) + imaginary - (3n * one) / 2n];
    }
    return steps;
}

const server = createServer(async (request, response) => {
    const content = await readFile(join(example, request.url)).catch(() => null);
    response.writeHead(content ? 200 : 404, { "content-type": TYPES[extname(request.url)] ?? "text/plain" });
    response.end(content);
});
await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
const browser = await chromium.launch({
    executablePath: "/usr/bin/chromium",
    args: [
        "--enable-unsafe-webgpu",
        "--use-webgpu-adapter=swiftshader",
        "--use-angle=swiftshader",
        "--use-vulkan=swiftshader",
        "--enable-features=Vulkan",
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-quic",
        "--disable-sync",
    ],
});
try {
    const page = await browser.newPage();
    await page.goto(`http://127.0.0.1:${server.address().port}/index.html`, { timeout: 120_000 });
    await page.getByText("Running..").waitFor({ state: "detached", timeout: 120_000 });
    const steps = Array.from({ length: SIZE * SIZE }, (_, index) => stepsAt(index % SIZE, Math.floor(index / SIZE)));
    const inside = steps.filter((count) => count === MAX_STEPS).length;
    assert.equal(await page.textContent("#status"), `${inside} pixels lie inside the set.`);

    await page.addStyleTag({ content: "canvas { position: fixed; left: 0; top: 0 }" });
    const screenshot = await page.screenshot({ clip: { x: 0, y: 0, width: SIZE, height: SIZE }, timeout: 120_000 });
    const channels = await page.evaluate(async (png) => {
        const picture = await createImageBitmap(new Blob([new Uint8Array(png)]));
        const copy = new OffscreenCanvas(picture.width, picture.height).getContext("2d");
        copy.drawImage(picture, 0, 0);
        return Array.from(copy.getImageData(0, 0, picture.width, picture.height).data);
    }, Array.from(screenshot));
    steps.forEach((count, index) => {
        const glow = count === MAX_STEPS ? 0 : Math.sqrt(count / MAX_STEPS);
        [glow * glow, glow, 0.25, 1].forEach((wanted, channel) => {
            const found = channels[4 * index + channel];
            assert.ok(Math.abs(found - 255 * wanted) <= 2, `pixel ${index} has ${found}, not ${255 * wanted}`);
        });
    });
    console.log(`Chromium counted ${inside} pixels, and drew all ${steps.length} as it should.`);
} finally {
    await browser.close();
    server.close();
}
