import assert from 'node:assert/strict'
import { test } from 'node:test'
import { newCli } from '../support/cli.mjs'
import { writePlugin } from '../support/host.mjs'
import { needsOnLinux } from '../support/programs.mjs'
import { startServer } from '../support/server.mjs'

const needsTerminal = needsOnLinux('script')
const ESCAPE = '\x1b'

test('a plugin cannot send control characters to the terminal, or forge a line', async (t) => {
  const hostile = `${ESCAPE}]0;title\x07${ESCAPE}[2J\x9b31m\r\b\u202e\nfetch  forged`
  const aip = newCli(t)
  const folder = writePlugin(
    `const text = ${JSON.stringify(hostile)}
    export const say = () => { console.log(text); return text }
    export const data = () => ({ [text]: text })
    export const fail = () => { throw new Error(text) }`,
    { name: hostile, version: hostile, configFields: [{ key: 'a', label: hostile, type: 'text' }] },
  )
  const broken = writePlugin('', { [hostile]: 1 })
  for (const words of [
    ['approve', folder, '-y'],
    ['list', folder],
    ['config', folder],
    ['check', broken],
    ['call', folder, 'say'],
    ['call', folder, 'data'],
    ['call', folder, 'fail'],
    ['call', folder, 'say', '--json'],
  ]) {
    const { stdout, stderr } = await aip.run(...words)
    assert.match(stdout + stderr, /\]0;title/, `${words[0]} shows the text`)
    assert.doesNotMatch((stdout + stderr).replaceAll('\n', ''), /[\p{Cc}\u202e]/u)
    assert.doesNotMatch(words[2] === 'say' ? stderr : stdout + stderr, /^fetch +forged/m)
  }
  assert.deepEqual(await aip.json('call', folder, 'say'), { result: hostile })
})

test('colour appears only on a terminal, and not with NO_COLOR', needsTerminal, async (t) => {
  const aip = newCli(t)
  const folder = writePlugin('export function run() {}', { tools: [{ name: 'run', description: 'Runs' }] })
  assert.equal(await aip.ok('check', folder), 'No problems.\n')
  assert.equal((await aip.inTerminal('check', folder).ended).stdout, `${ESCAPE}[32mNo problems.${ESCAPE}[0m\r\n`)
  assert.equal((await aip.inTerminal('check', folder, { env: { NO_COLOR: '1' } }).ended).stdout, 'No problems.\r\n')
})

test('the prompts: approval needs a yes, and a secret is not echoed', needsTerminal, async (t) => {
  const aip = newCli(t)
  const folder = writePlugin(`export const size = (_, api) => api.secret('KEY').length`, {
    permissions: { secrets: ['KEY'] },
    tools: [{ name: 'size', requireApproval: true }],
  })
  async function answer(prompt, keys, ...words) {
    const run = aip.inTerminal(...words)
    await run.printed(prompt)
    run.child.stdin.write(keys)
    return run.ended
  }

  assert.equal((await answer(/Approve\?/, '\r', 'approve', folder)).status, 1)
  assert.deepEqual((await aip.json('list', folder)).plugins[0].permissions.granted, {})
  assert.equal((await answer(/Approve\?/, 'y\r', 'approve', folder)).status, 0)

  const typed = await answer(/hidden/, 'hunter22\x7f\r', 'secret', 'set', folder, 'KEY')
  assert.match(typed.stdout, /Stored KEY/)
  assert.doesNotMatch(typed.stdout, /hunter/)
  assert.equal((await answer(/hidden/, 'other\x03', 'secret', 'set', folder, 'KEY')).status, 130)
  assert.match((await answer(/Run it\?/, 'yes\r', 'call', folder, 'size')).stdout, /^7\r$/m)
})

test(
  'a host that the plugin did not list is asked about, and a yes or a no is remembered',
  needsTerminal,
  async (t) => {
    const aip = newCli(t)
    const proxy = await startServer(t)
    const env = { HTTP_PROXY: proxy.address, http_proxy: proxy.address, NO_PROXY: '', no_proxy: '' }
    const folder = writePlugin('export const get = async ({ url }, api) => (await api.fetch(url)).text()', {
      permissions: { otherHosts: true },
    })
    await aip.ok('approve', folder, '-y')
    const get = (name) => ['call', folder, 'get', `url=http://${name}/`, { env }]
    async function answer(name, keys) {
      const run = aip.inTerminal(...get(name))
      await run.printed(new RegExp(`exchange data with ${name}`))
      run.child.stdin.write(keys)
      return (await run.ended).status
    }
    assert.match((await aip.run(...get('a.test'))).stderr, /aip approve .* --with '?network=a\.test/)
    assert.deepEqual(
      [await answer('a.test', '\r'), await answer('a.test', 'y\r'), await answer('b.test', 'n\r')],
      [1, 0, 1],
    )
    assert.equal(await aip.ok(...get('a.test')), 'ok\n')
    assert.match((await aip.run(...get('b.test'))).stderr, /refused it/)
    await aip.ok('approve', folder, '-y', '--with', 'network=b.test')
    await aip.ok('revoke', folder, 'network=a.test')
    assert.deepEqual([(await aip.run(...get('a.test'))).status, (await aip.run(...get('b.test'))).status], [1, 0])
    assert.equal(proxy.requests.length, 3)
  },
)
