import assert from 'node:assert/strict'
import { test } from 'node:test'
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio'
import { createMcpHandler } from '@modelcontextprotocol/server'
import { createMcpHttpHandler, createMcpServer } from 'aip-host/mcp'
import { executable, newCli } from '../support/cli.mjs'
import { enable, running, until, writePlugin } from '../support/host.mjs'
import { connect, connectInProcess, connectOverHttp, ERAS } from '../support/mcp.mjs'
import { startServer } from '../support/server.mjs'

const SOURCE = `let sent = 0
export const add = ({ a, b }) => { console.log('adding'); return { sum: a + b } }
export const fail = () => { throw new Error('no luck') }
export const send = () => 'sent ' + ++sent
export const wait = ({ url }, api) => api.fetch(url)`
const parameters = {
  type: 'object',
  properties: { a: { type: 'number' }, b: { type: 'number' } },
  required: ['a', 'b'],
}
const annotations = { title: 'Add', readOnlyHint: true }
const manifest = {
  id: '@acme/demo.tools',
  permissions: { network: ['127.0.0.1'], secrets: ['KEY'] },
  tools: [
    { name: 'add', description: 'Adds', parameters, annotations },
    { name: 'fail' },
    { name: 'send', requireApproval: true },
    { name: 'wait' },
  ],
}

async function inProcess(t, options) {
  const { host } = await running(t, SOURCE, { manifest, onApproval: () => true })
  return { host, ...(await connectInProcess(t, host, options)) }
}

test('the official client lists and calls a tool of aip mcp over stdio, and hears of a revocation', async (t) => {
  const aip = newCli(t)
  const folder = writePlugin(SOURCE, manifest)
  await aip.ok('approve', folder, '--yes')
  const transport = new StdioClientTransport({
    command: process.execPath,
    args: [executable, 'mcp', folder],
    env: aip.env,
    stderr: 'ignore',
  })
  const { tools, call, lists } = await connect(t, transport)

  for (const { name } of tools) assert.match(name, /^[A-Za-z][\w-]{0,62}$/)
  const { name, ...add } = tools.find(({ title }) => title === 'Add')
  assert.deepEqual(add, { title: 'Add', description: 'Adds', inputSchema: parameters, annotations })
  const { content, structuredContent } = await call('add', { a: 1, b: 2 })
  assert.deepEqual([content, structuredContent], [[{ type: 'text', text: '{"sum":3}' }], { sum: 3 }])

  await aip.ok('revoke', folder)
  await until(() => lists.at(-1)?.length === 0)
})

test("aip mcp tells of a failure in the command line's words", async (t) => {
  const aip = newCli(t)
  const folder = writePlugin(SOURCE, manifest)
  await aip.ok('approve', folder, '--yes')
  await aip.ok('secret', 'set', folder, 'KEY', { input: 'a secret value' })
  const env = { ...aip.env, AIP_VAULT_KEY: 'ab'.repeat(32) }
  const server = { command: process.execPath, args: [executable, 'mcp', folder], env, stderr: 'ignore' }
  const { call } = await connect(t, new StdioClientTransport(server))
  const [{ text }] = (await call('add', { a: 1, b: 2 })).content
  assert.match(text, /^ERR_VAULT/)
  assert.doesNotMatch(text, /vaultKey|dataDir/)
})

test('aip mcp ends when its client goes, having printed nothing else on stdout', async (t) => {
  const { status, stdout, stderr } = await newCli(t).run('mcp', writePlugin(SOURCE, manifest))
  assert.deepEqual([status, stdout], [0, ''])
  assert.match(stderr, /Not ready.*aip approve/s)
})

for (const [era, mode] of Object.entries(ERAS)) {
  test(`MCP ${era}: failures are tool results, and an unknown tool is a protocol error`, async (t) => {
    const { client, call } = await inProcess(t, { mode })
    for (const [tool, args, text] of [
      ['fail', {}, /^ERR_TOOL: .*no luck/],
      ['add', { a: 'one' }, /^ERR_INVALID_ARGS/],
      ['send', {}, /^ERR_DECLINED: .*no elicitation/],
    ]) {
      const { isError, content } = await call(tool, args)
      assert.equal(isError, true)
      assert.match(content[0].text, text)
    }
    await assert.rejects(client.callTool({ name: 'missing' }), { code: -32602 })
  })

  test(`MCP ${era}: approval is asked by elicitation, and only a yes runs the tool`, async (t) => {
    const answers = [
      { action: 'decline' },
      { action: 'cancel' },
      { action: 'accept', content: { approve: false } },
      { action: 'accept', content: { approve: true } },
    ]
    const asked = []
    const { call } = await inProcess(t, { mode, elicit: ({ message }) => answers[asked.push(message) - 1] })
    for (let refusal = 0; refusal < 3; refusal++)
      assert.match((await call('send', {})).content[0].text, /^ERR_DECLINED/)
    assert.equal((await call('send', { to: 'all\u202e' })).content[0].text, 'sent 1')
    assert.equal(asked[3], 'Run @acme/demo.tools:send with these arguments?\n{\n  "to": "all\\u202e"\n}')
  })

  test(`MCP ${era}: cancelling ends the call and its request`, async (t) => {
    const server = await startServer(t, () => {})
    const { call } = await inProcess(t, { mode })
    const cancel = new AbortController()
    const waiting = assert.rejects(call('wait', { url: server.url() }, { signal: cancel.signal }))
    await until(() => server.requests.length === 1)
    cancel.abort()
    await waiting
    await until(() => server.sockets.size === 0)
  })

  test(`MCP ${era}: a notice comes only when the list changes, and closing leaves no listener`, async (t) => {
    const { host, client, lists } = await inProcess(t, { mode })
    await host.setSecret(manifest.id, 'KEY', 'value')
    await client.listTools()
    await enable(host, writePlugin('export function more() {}'))
    await until(() => lists.at(-1)?.length === 5)
    assert.equal(lists.length, 1)
    await client.close()
    await until(() => host.listenerCount('change') === 0)
  })
}

test('over HTTP a notice comes when the list changes, and closing leaves no listener', async (t) => {
  const { host } = await running(t, SOURCE, { manifest })
  const handler = createMcpHttpHandler(host)
  const { client, call, lists } = await connectOverHttp(t, handler, { mode: ERAS[2026] })
  assert.equal(client.getServerCapabilities().tools.listChanged, true)
  await host.setSecret(manifest.id, 'KEY', 'value')
  assert.deepEqual((await call('add', { a: 1, b: 2 })).structuredContent, { sum: 3 })
  await enable(host, writePlugin('export function more() {}'))
  await until(() => lists.at(-1)?.length === 5)
  assert.equal(lists.length, 1)
  await handler.close()
  assert.equal(host.listenerCount('change'), 0)
})

test('a server that cannot send list_changed does not promise it', async (t) => {
  const { host } = await running(t, SOURCE, { manifest })
  const bare = (options) => createMcpHandler(() => createMcpServer(host, options))
  for (const [handler, mode, promised] of [
    [createMcpHttpHandler(host), ERAS[2025], false],
    [bare(), ERAS[2025], false],
    [bare(), ERAS[2026], false],
    [bare({ listChanged: true }), ERAS[2026], true],
  ]) {
    const { client, tools } = await connectOverHttp(t, handler, { mode })
    assert.deepEqual([client.getServerCapabilities().tools.listChanged, tools.length], [promised, 4])
  }
})
