// Drives `aclspv dap` through VS Code's own client for debug adapters.
// Arguments: the folder of the installed tools, the `aclspv` command, and a scenario. It runs in a scratch folder.

import assert from "node:assert/strict";
import { realpathSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";

const [tools, command, scenario] = process.argv.slice(2);
const { DebugClient } = createRequire(`${tools}/`)("@vscode/debugadapter-testsupport");

const SOURCE = `typedef enum { IDLE, BUSY = -3 } State;
typedef struct { float2 at; float mass; State state; int ages[3]; char low; } Body;
float heavier(Body body, float by) {
    float mass = body.mass * by;
    return mass;
}
kernel void k(global Body *p, global float *out, int n) {
    local int tile[4];
    int i = get_global_id(0);
    p[i] = (Body){(float2)(i, -1), 1.5f * i, BUSY, {7, 8, 9}, -2};
    tile[i % 4] = 10 * i;

    if (i % 2)
        out[i] = heavier(p[i], 2);
    else {
        int i = -5;
        out[get_global_id(0) + n] = i;
    }
}
`;
const LAUNCH = "--global 8 --local 4 --arg zeros --arg zeros --arg";

writeFileSync("k ü.cl", SOURCE);
const path = realpathSync("k ü.cl");
const client = new DebugClient(command, "dap", "aclspv");
client.defaultTimeout = 60000;
let printed = "";
client.on("output", (event) => (printed += event.body.output));

/** @typedef {{thread: number, reason: string, text?: string, frames: any[], at: string[]}} Stop */

/** @param {() => Promise<unknown>} act @returns {Promise<Stop>} */
async function stopAfter(act) {
    const [{ body }] = await Promise.all([client.waitForEvent("stopped"), act()]);
    return { ...(await stackOf(body.threadId)), reason: body.reason, text: body.text };
}

/** @param {number} thread */
async function stackOf(thread) {
    const frames = (await client.stackTraceRequest({ threadId: thread })).body.stackFrames;
    return { thread, frames, at: frames.map((frame) => `${frame.name}:${frame.line}`) };
}

/** Launches, and gives the breakpoints as the adapter has placed them. @param {object} launch @param {object[]} breakpoints */
async function configure(launch, breakpoints) {
    await Promise.all([client.waitForEvent("initialized"), client.launch({ program: path, ...launch })]);
    const source = { path: launch.program ?? path };
    return (await client.setBreakpointsRequest({ source, breakpoints })).body.breakpoints;
}

/** Each variable's type and value, by its name. @param {number} variablesReference @param {object} page */
async function variables(variablesReference, page = {}) {
    const all = (await client.variablesRequest({ variablesReference, ...page })).body.variables;
    return Object.fromEntries(all.map((variable) => [variable.name, variable]));
}

/** @param {{id: number}} frame @param {number} index */
async function scope(frame, index) {
    return variables((await client.scopesRequest({ frameId: frame.id })).body.scopes[index].variablesReference);
}

/** @param {{id: number}} frame @param {string} expression @returns {Promise<string>} */
async function evaluate(frame, expression) {
    const answer = client.evaluateRequest({ frameId: frame.id, expression });
    return answer.then(({ body }) => body.result, (error) => `error: ${error.message}`);
}

/** @param {() => Promise<unknown>} act @returns {Promise<number>} */
async function exitAfter(act) {
    const [{ body }] = await Promise.all([client.waitForEvent("exited"), client.waitForEvent("terminated"), act()]);
    return body.exitCode;
}

const go = () => client.configurationDoneRequest();

const SCENARIOS = {
    async variables() {
        const wanted = [{ line: 12, condition: "i == 6 && p[i].state == BUSY" }, { line: 1 }, { line: 9, condition: "i ==" }];
        const placed = await configure({ args: `${LAUNCH} 0` }, wanted);
        assert.deepEqual(placed.map((it) => [it.verified, it.line]), [[true, 13], [false, 1], [false, 9]]);
        const { reason, at, thread, frames: [frame] } = await stopAfter(go);
        assert.deepEqual([reason, at, frame.source.path], ["breakpoint", ["k:13"], path]);
        const { threads } = (await client.threadsRequest()).body;
        assert.deepEqual(threads.map((it) => it.name), [4, 5, 6, 7].map((id) => `work-item ${id}`));
        assert.equal(threads.find((it) => it.id === thread).name, "work-item 6");

        const { i, p } = await scope(frame, 0);
        assert.deepEqual([i.type, i.value, p.type, p.indexedVariables], ["int", "6", "global Body *", 8]);
        const page = await variables(p.variablesReference, { filter: "indexed", start: 6, count: 1 });
        assert.deepEqual(Object.keys(page), ["[6]"]);
        assert.equal(page["[6]"].value, "{at = (6.0, -1.0), mass = 9.0, state = BUSY, ages = {7, 8, 9}, low = -2}");
        const { state, ages } = await variables(page["[6]"].variablesReference);
        assert.deepEqual([state.type, ages.type, ages.evaluateName], ["State", "int[3]", "p[6].ages"]);
        assert.equal((await scope(frame, 1)).tile.value, "{40, 50, 60, 70}");
        assert.equal((await scope(frame, 2))["get_local_id(0)"].value, "2");

        const expected = {
            "p[i - 1].at.x * 2 + .5f": "10.5",
            "(p + 4)->ages[2] << 28": "-1879048192",
            "-7 / 2 < 0u ? 1 : -7 % 2": "-1",
            "(uchar)p[i].low": "254",
            "&p[3].ages[1]": "&p[3].ages[1]",
            "&p[5] - p": "5",
            "0xffffffffffffffff + 2": "1",
            "i < 0 && p[99].mass": "0",
            "p[99].mass + 1": "error: it is out of bounds",
            "p[0].weight": "error: a Body has no member 'weight'",
            "p - -1e300": "error: a pointer moves only by an integer",
            "i / n": "error: it divides by zero",
            "i = 3": "error: unexpected '='",
            ["(".repeat(5000)]: "error: an expression may have 1000 characters",
        };
        for (const [expression, value] of Object.entries(expected)) {
            assert.equal(await evaluate(frame, expression), value, expression);
        }
        assert.equal(await exitAfter(() => client.continueRequest({ threadId: thread })), 0);
        assert.match(printed, /out: float\[8\] = -5.0 3.0 -5.0 9.0/);
    },

    async stepping() {
        await configure({ args: `${LAUNCH} 0`.split(" "), stopOnEntry: true }, []);
        const entry = await stopAfter(go);
        assert.deepEqual([entry.reason, entry.at], ["entry", ["k:9"]]);
        const step = async (request, threadId) => (await stopAfter(() => client[request]({ threadId }))).at.join(" ");
        for (const line of [10, 11, 13, 14]) assert.equal(await step("nextRequest", 2), `k:${line}`);
        assert.equal(await step("stepInRequest", 2), "heavier:4 k:14");
        assert.equal(await step("nextRequest", 2), "heavier:5 k:14");

        const [inner, outer] = (await stackOf(4)).frames;
        assert.deepEqual([await evaluate(inner, "mass - body.mass"), await evaluate(outer, "i")], ["4.5", "3"]);
        assert.equal(await evaluate(inner, "i"), "error: there is no variable 'i' here");
        assert.deepEqual((await stackOf(1)).at, ["k:16"], "the even work-items wait in the other arm");
        assert.equal(await step("stepOutRequest", 2), "k:19");
        assert.equal(await step("nextRequest", 2), "k:9", "the next work-group starts");
        await client.setBreakpointsRequest({ source: { path }, breakpoints: [{ line: 17 }] });
        const hidden = await stopAfter(() => client.continueRequest({ threadId: 1 }));
        assert.equal((await scope(hidden.frames[0], 0)).i.value, "-5");
    },

    async faults() {
        await configure({ args: `${LAUNCH} 2` }, [{ line: 11, condition: "i > 5", logMessage: "mass {p[i].mass} of {i}" }]);
        let stop = await stopAfter(go);
        while (!stop.text.includes("writes out[8]")) stop = await stopAfter(() => client.continueRequest({ threadId: 1 }));
        assert.deepEqual([stop.reason, stop.at], ["exception", ["k:17"]]);
        assert.equal(await evaluate(stop.frames[0], "get_global_id(0) + n"), "8");
        assert.equal((await client.exceptionInfoRequest({ threadId: stop.thread })).body.exceptionId, "out-of-bounds");
        await client.setExceptionBreakpointsRequest({ filters: [] });
        assert.equal(await exitAfter(() => client.continueRequest({ threadId: 1 })), 1);
        assert.match(printed, /mass 9.0 of 6\nmass 10.5 of 7\n[^]*\[out-of-bounds\]/);
    },

    async capture() {
        const head = "[test]\nkernel_name: spin\nglobal_size: 2\narg_in: 0 buffer uint[2] 0 0\n[program source]\n";
        writeFileSync("c.program_test", `${head}kernel void spin(global uint *x) {\n  for (uint n = 0;; n++) x[get_global_id(0)] = n;\n}\n`);
        await configure({ program: "c.program_test", args: "--max-steps 0" }, [{ line: 7, condition: "n > 9", hitCondition: "3" }]);
        const { frames: [frame] } = await stopAfter(go);
        assert.deepEqual([frame.line, await evaluate(frame, "n")], [7, "12"]);
        await client.setBreakpointsRequest({ source: { path: "c.program_test" }, breakpoints: [] });
        await client.continueRequest({ threadId: 1 });
        assert.equal((await stopAfter(() => client.pauseRequest({ threadId: 1 }))).reason, "pause");
    },

    async refusals() {
        await client.initializeRequest();
        writeFileSync("bad.cl", "kernel void k() { nope; }");
        await assert.rejects(client.launchRequest({ program: "bad.cl", args: "--global 1" }), /bad.cl:1:19: error/);
        await assert.rejects(client.launchRequest({ program: path, args: "--globe 1" }), /--globe/);
        await assert.rejects(client.launchRequest({ program: path, args: "--global 1" }), /takes 3 arguments/);
        await assert.rejects(client.launchRequest({}), /program/);
        await assert.rejects(client.customRequest("unheardOf"), /cannot read this request/);
        await assert.rejects(client.stackTraceRequest({ threadId: 1 }), /no kernel is running/);
    },
};

await client.start();
try {
    await SCENARIOS[scenario]();
} finally {
    await client.stop();
}
process.exit(0);
