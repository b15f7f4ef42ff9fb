// What all plugins may take together. The fair shares themselves are tested in src/budget.
import assert from 'node:assert/strict'
import { execFile } from 'node:child_process'
import { join } from 'node:path'
import { test } from 'node:test'
import { promisify } from 'node:util'
import { PluginHost } from 'aip-host'
import { plainEnv } from '../support/cli.mjs'
import { outcome, PROBES } from '../support/containment.mjs'
import { enable, newHost, record, running, until, writeFiles, writePlugin } from '../support/host.mjs'
import { echoGateway, listed, runningTools, writeChannel, writeTools } from '../support/pandora.mjs'
import { linuxOnly, needsOnLinux } from '../support/programs.mjs'
import { startServer } from '../support/server.mjs'

const run = promisify(execFile)
const needsCompiler = needsOnLinux('cc')
const MIB = 2 ** 20
const LOOPBACK = { network: ['127.0.0.1'] }
/** Room for one body from a realm, and for two to realms. */
const TIGHT = { bodyBytes: MIB, messageBytes: MIB, totalBodyBytes: 4 * MIB }

async function probes(host, ...ids) {
  const tools = ['count', 'hold', 'holding', 'release', 'stay'].map((name) => ({ name }))
  const source = `${PROBES} export const stay = () => { console.log('started'); return hold() }`
  const calls = []
  for (const id of ids) calls.push(await enable(host, writePlugin(source, { id, tools })))
  return calls
}

test('a budget in which nothing could run is refused by name', async () => {
  for (const limits of [{ totalRealms: 0 }, { totalMemoryMb: 255 }, { totalBodyBytes: 128 * MIB - 1 }]) {
    assert.throws(() => new PluginHost({ limits }), { code: 'ERR_CONFIG', message: RegExp(Object.keys(limits)[0]) })
  }
  await new PluginHost({ limits: { totalRealms: 1, totalMemoryMb: 256, totalBodyBytes: 128 * MIB } }).close()
  await new PluginHost({ limits: { bodyBytes: 500 * MIB, memoryMb: 2 ** 20 } }).close()
})

for (const limits of [{ totalRealms: 2 }, { memoryMb: 32, totalMemoryMb: 95 }]) {
  test(`past ${JSON.stringify(limits)}, the realm that has been idle longest makes way`, async (t) => {
    const host = newHost(t, { limits })
    const [a, b, c] = await probes(host, 'a', 'b', 'c')
    assert.deepEqual([await a('count'), await b('count'), await a('count'), await c('count')], [1, 1, 2, 1])
    assert.equal((await host.status('b')).running, false)
    assert.deepEqual([await a('count'), await c('count'), await b('count')], [3, 2, 1])
  })
}

test('a busy realm is never stopped for room: calls wait for it, each within its own time', async (t) => {
  const [busy, other] = await probes(newHost(t, { limits: { totalRealms: 1 } }), 'busy', 'other')
  const held = busy('hold')
  await until(() => busy('holding'))
  const patient = other('count')
  for (const fresh of [false, true]) {
    await assert.rejects(other('count', {}, { fresh, timeoutMs: 50 }), { code: 'ERR_TIMEOUT', message: /totalRealms/ })
    await assert.rejects(other('count', {}, { fresh, signal: AbortSignal.timeout(20) }), { code: 'ERR_ABORTED' })
  }
  await busy('release')
  assert.deepEqual([await held, await patient], ['released', 1])
})

test('many plugins take turns in few realms, and no call fails', async (t) => {
  const plugins = await probes(newHost(t, { limits: { totalRealms: 2 } }), ...'abcdef')
  const work = async (call) => {
    for (let round = 0; round < 5; round++) {
      await Promise.all([call('count'), call('count'), call('count', {}, { fresh: true })])
    }
  }
  await assert.doesNotReject(Promise.all(plugins.map(work)))
})

test("one plugin's fresh calls leave room for other plugins, and for its own ordinary calls", async (t) => {
  const host = newHost(t, { limits: { totalRealms: 8 } })
  const [greedy, other] = await probes(host, 'greedy', 'other')
  const started = record(host, 'log')
  const controller = new AbortController()
  const calls = Array.from({ length: 8 }, () => outcome(greedy('stay', {}, { fresh: true, signal: controller.signal })))
  await until(() => started.length >= 4)
  assert.deepEqual([await other('count', {}, { fresh: true }), await other('count'), await greedy('count')], [1, 1, 1])
  assert.equal(started.length, 4)
  controller.abort()
  assert.deepEqual(new Set(await Promise.all(calls)), new Set(['ERR_ABORTED']))
})

test('channels leave room for the calls that they cause', async (t) => {
  const { gateway } = echoGateway({ newThread: async () => `thread-${await tool('count')}` })
  const host = newHost(t, { gateway, limits: { totalRealms: 2 } })
  const [tool] = await probes(host, 'tool')
  const logs = record(host, 'log')
  const start = async (gateway) => console.log(await gateway.newThread('live', 'alice'))
  const factory = `() => ({ id: 'live', name: 'Live', realtime: { start: ${start}, stop() {} } })`
  for (const id of ['first', 'second']) await enable(host, writeChannel(factory, { id }))
  await until(() => logs.some(({ message }) => message === 'thread-1'))
  const { loaded, alerts } = (await listed(host, 'second')).provides.channels
  assert.equal(loaded, false)
  assert.match(alerts[0].message, /no room for another channel.*totalRealms/)
})

test('a host entry has its TypeScript compiled, even with room for one realm', async (t) => {
  const host = newHost(t, { limits: { totalRealms: 1 } })
  const call = await enable(host, writeTools({ run: '(): number => 1' }, { entry: { sandbox: 'host' } }))
  await host.approve('@acme/demo', { host: true })
  assert.equal(await call('run'), 1)
})

test('full bodies in both directions at once all get through the smallest budget', async (t) => {
  const server = await startServer(t, ({ body }, response) => response.write(body, () => response.end()))
  const source = `export async function echo({ url }, api) {
    const one = async (_, byte) => {
      const echoed = (await api.fetch(url, { method: 'POST', body: new Uint8Array(${MIB}).fill(byte) })).bytes()
      return echoed.length === ${MIB} && echoed.at(-1) === byte
    }
    return [await Promise.all(Array.from({ length: 12 }, one)), 'x'.repeat(900_000)]
  }`
  const host = newHost(t, { limits: TIGHT })
  const calls = []
  for (const id of 'abc') {
    const call = await enable(host, writePlugin(source, { id, permissions: LOOPBACK }))
    calls.push(...[false, false, true].map((fresh) => call('echo', { url: server.url() }, { fresh })))
  }
  for (const [echoes, text] of await Promise.all(calls)) {
    assert.deepEqual([echoes, text.length], [Array(12).fill(true), 900_000])
  }
})

test("a plugin's stalled uploads hold back its own next ones, and no other plugin's", async (t) => {
  let parked = []
  const server = await startServer(t, ({ url }, response) =>
    url === '/stall' && parked ? parked.push(response) : response.end(),
  )
  const source = `export const post = async ({ url }, api) =>
    (await api.fetch(url, { method: 'POST', body: new Uint8Array(${MIB}) })).status`
  const host = newHost(t, { limits: { ...TIGHT, totalBodyBytes: 8 * MIB } })
  const add = (id) => enable(host, writePlugin(source, { id, permissions: LOOPBACK }))
  const [staller, other] = [await add('staller'), await add('other')]
  const stalled = Array.from({ length: 8 }, () => staller('post', { url: server.url('/stall') }, { fresh: true }))
  await until(() => parked.length >= 2)
  assert.equal(await other('post', { url: server.url() }), 200)
  assert.equal(parked.length, 2)
  for (const response of parked) response.end()
  parked = null
  assert.deepEqual(await Promise.all(stalled), Array(8).fill(200))
})

test('files of every size are read whole through the smallest budget', async (t) => {
  const sizes = [0, 16_384, 16_385, 500_000, MIB, MIB, MIB, MIB, MIB + 1]
  const folder = writeFiles(Object.fromEntries(sizes.map((size) => [size, 'x'.repeat(size)])))
  const read = async ({ path }) => (await readFile(path)).length
  const { call } = await runningTools(t, { read }, { fs: [folder] }, { limits: TIGHT })
  const lengths = await Promise.all(sizes.map((size) => outcome(call('read', { path: join(folder, `${size}`) }))))
  assert.deepEqual(lengths, [...sizes.slice(0, -1), 'ERR_LIMIT'])
})

test('writes that outlive their calls are no flood, and the last one stands', async (t) => {
  const source = `
    export function write({ n }, api) { for (const part of 'abcd') api.setSecret('K', n + part).catch(() => {}) }
    export const flush = (_, api) => api.setSecret('OTHER', 'queued last')
    export const read = (_, api) => api.secret('K')`
  const { call } = await running(t, source, { manifest: { permissions: { secrets: ['K', 'OTHER'] } } })
  await Promise.all(Array.from({ length: 200 }, (_, n) => call('write', { n })))
  await call('flush', {}, { fresh: true })
  assert.equal(await call('read'), '199d')
})

async function inOwnProcess(scenario, env = {}) {
  const script = join(import.meta.dirname, '../support/whole-process.mjs')
  const { stdout } = await run(process.execPath, [script, scenario], { env: { ...plainEnv, ...env } })
  assert.equal(stdout, 'passed\n')
}

for (const [scenario, title] of [
  ['descriptors', 'with 256 descriptors and two hosts, calls wait and the app can still open files'],
  ['frames', "requests that a server never answers do not fill the app's memory"],
  ['responses', "responses that realms are slow to take do not fill the app's memory"],
]) {
  test(title, linuxOnly, () => inOwnProcess(scenario))
}

test(
  'look-ups that never end are bounded for the process, and leave some for other plugins',
  needsCompiler,
  async () => {
    const folder = writeFiles({ log: '' })
    const library = join(folder, 'name-server.so')
    await run('cc', ['-shared', '-fPIC', '-o', library, join(import.meta.dirname, '../support/name-server.c'), '-ldl'])
    await inOwnProcess('lookups', { LD_PRELOAD: library, LOOKUP_LOG: join(folder, 'log') })
  },
)
