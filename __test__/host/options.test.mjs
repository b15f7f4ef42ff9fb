// Options as people mistype them.
import assert from 'node:assert/strict'
import { test } from 'node:test'
import { PluginHost } from 'aip-host'
import { aiTools } from 'aip-host/ai'
import { createMcpHttpHandler, createMcpServer } from 'aip-host/mcp'
import { testPlugin } from 'aip-host/sdk'
import { createHandler } from 'aip-host/server'
import { running } from '../support/host.mjs'

const SOURCE = 'export const run = () => 1'
const token = 'a-token-of-some-length'
const yes = () => true

test('a misspelt option is refused wherever it is given, even if its value is a function', async (t) => {
  const { host, call, folder } = await running(t, SOURCE, { manifest: { permissions: { secrets: ['KEY'] } } })
  for (const [attempt, message] of [
    [() => new PluginHost({ onAproval: yes }), /"onAproval": did you mean onApproval\?/],
    [() => new PluginHost({ vaultkey: yes }), /did you mean vaultKey\?/],
    [() => new PluginHost({ datadir: '.' }), /did you mean dataDir\?/],
    [() => new PluginHost({ confirm: yes }), /its options are dataDir, .*onApproval/],
    [() => new PluginHost({ network: { lookup: yes } }), /"lookup" is a function/],
    [() => new PluginHost({ limits: { timeoutMs: yes } }), /"timeoutMs" is a function/],
    [() => call('run', {}, { onApprove: yes }), /did you mean onApproval\?/],
    [() => call('run', {}, { onApproval: true }), /onApproval must be a function/],
    [() => call('run', {}, { hasPage: true }), /no option "hasPage"/],
    [() => host.load(folder, { onReplace: yes }), /"onReplace" is a function/],
    [() => host.install(Buffer.from('PK')), /write the bytes to a file/],
    [() => host.inspect(new ArrayBuffer(2)), /write the bytes to a file/],
    [() => host.approve('demo', yes), /"permissions" is a function/],
    [() => host.setSecret('demo', 'KEY', yes), /"value" is a function/],
    [() => aiTools(host, { onAproval: yes }), /did you mean onApproval\?/],
    [() => aiTools(host, { onApproval: 'SDK' }), /a function, or 'sdk'/],
    [() => createMcpServer(host, { pages: yes }), /did you mean page\?/],
    [() => createMcpHttpHandler(host, { portableonly: true }), /did you mean portableOnly\?/],
    [() => createHandler(host, { token, allowedOrigin: [] }), /did you mean allowedOrigins\?/],
    [() => testPlugin(folder, { secret: {} }), /did you mean secrets\?/],
  ]) {
    await assert.rejects(async () => attempt(), { code: 'ERR_CONFIG', message })
  }
  assert.equal(await call('run', {}, { onApproval: yes, later: undefined }), 1)
  assert.deepEqual(Object.keys(await aiTools(host, { tenant: 'of the app' })), ['demo__run'])
})
