import assert from 'node:assert/strict'
import { existsSync, readFileSync, realpathSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { pathToFileURL } from 'node:url'
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio'
import { executable, newCli } from '../support/cli.mjs'
import { withDependencies } from '../support/dependencies.mjs'
import { tempFolder } from '../support/host.mjs'
import { connect } from '../support/mcp.mjs'
import { serverSource } from '../support/mcp-servers.mjs'
import { pathInRealm } from '../support/node-runtime.mjs'
import { startRegistry, writePackage } from '../support/registry.mjs'
import { startServer } from '../support/server.mjs'

const KEY = 'key-0123456789'
const SERVER = serverSource({
  start: () => JSON.stringify({ args: process.argv.slice(2), env: process.env }),
  write: ({ path }) => `${process.getBuiltinModule('fs').writeFileSync(path, 'kept')}`,
  spawn: () => process.getBuiltinModule('child_process').execSync('true'),
})

/** `aip`, with a registry that has the package `demo`. */
async function withDemo(t, json = {}, files = {}, others = []) {
  const demo = writePackage({ name: 'demo', ...json }, { 'server.mjs': SERVER, ...files })
  const aip = newCli(t, await startRegistry(t, [demo, ...others]))
  return { aip, started: async () => JSON.parse(await aip.ok('call', 'demo', 'start')) }
}

test('a published server goes from aip add to a call by an MCP client, and never holds its key', async (t) => {
  const name = '@modelcontextprotocol/server-gitlab'
  const aip = newCli(t, await startRegistry(t, withDependencies(name)))
  const service = await startServer(t, (_, response) => response.setHeader('x-total', '0').end('[]'))
  const variable = 'GITLAB_PERSONAL_ACCESS_TOKEN'
  const options = ['--secret', variable, '--host', '127.0.0.1', '--env', `GITLAB_API_URL=${service.url('/api')}`]
  const { next } = await aip.json('add', name, '--id', 'gitlab', ...options)
  assert.deepEqual(
    next.map(({ command }) => command),
    [`aip secret set gitlab ${variable}`, 'aip approve gitlab'],
  )
  await aip.ok('secret', 'set', 'gitlab', variable, { input: KEY })
  await aip.ok('approve', 'gitlab', '--yes')

  const server = { command: process.execPath, args: [executable, 'mcp'], env: aip.env, stderr: 'ignore' }
  const { call } = await connect(t, new StdioClientTransport(server))
  const { content } = await call('search_repositories', { search: 'x' })
  assert.deepEqual(JSON.parse(content[0].text), { count: 0, items: [] })
  assert.deepEqual(
    service.requests.map(({ headers }) => headers.authorization),
    [`Bearer ${KEY}`],
  )

  // Under another name the same service is another host, which a sealed key does not reach.
  await aip.ok('config', 'gitlab', `GITLAB_API_URL=http://localhost:${service.port}/api`)
  await aip.ok('approve', 'gitlab', '--yes', '--with', 'network=localhost', '--with', 'privateNetwork')
  const { error } = await aip.json('call', 'gitlab', 'search_repositories', 'search=x')
  assert.deepEqual([error?.code, service.requests.length], ['ERR_PERMISSION', 1])
})

test('its options become the arguments, variables and folders of the server', async (t) => {
  const { aip, started } = await withDemo(t)
  const [first, second] = [tempFolder(), tempFolder()].map((folder) => realpathSync(folder))
  const folders = ['--folder', first, '--folder', second]
  await aip.ok('add', 'demo', '--env', 'PRICE=$5', ...folders, '--', '--root', second, '$literal')
  await aip.ok('approve', 'demo', '--yes')
  const { args, env } = await started()
  assert.deepEqual([args, env.PRICE], [['--root', pathInRealm(second), '$literal', pathInRealm(first)], '$5'])
  await aip.ok('call', 'demo', 'write', `path=${pathInRealm(join(first, 'note'))}`)
  assert.equal(readFileSync(join(first, 'note'), 'utf8'), 'kept')
  assert.match((await aip.json('call', 'demo', 'spawn')).error.message, /cannot start a child process/)

  await aip.ok('add', 'demo', '--folder', first, '--read-only', '--id', 'reader')
  await aip.ok('approve', 'reader', '--yes')
  assert.equal((await aip.run('call', 'reader', 'write', `path=${pathInRealm(join(first, 'other'))}`)).status, 1)
  assert.equal(existsSync(join(first, 'other')), false)
})

test('a server that drives a browser is added with a warning, and another with none', async (t) => {
  const driver = writePackage({ name: 'playwright-core' }, {})
  const { aip } = await withDemo(t, { dependencies: { 'playwright-core': '*' } }, {}, [driver])
  assert.match(await aip.ok('add', 'demo'), /uses playwright-core, and a plugin cannot start a browser/)
  assert.doesNotMatch(await (await withDemo(t)).aip.ok('add', 'demo'), /browser/)
})

test('a server that does not start has its last lines shown as lines', async (t) => {
  const { aip } = await withDemo(t, {}, { 'server.mjs': 'console.error("Set DEMO_KEY"); process.exit(1)' })
  await aip.ok('add', 'demo')
  assert.match(await aip.ok('approve', 'demo', '--yes'), /Not ready: .*\n +The server's last output:\n +Set DEMO_KEY\n/)
})

test('a replacement that no longer starts is reported as it is added', async (t) => {
  const server = 'if (!process.env.MODE) throw new Error("Set MODE"); await import("./server.mjs")'
  const { aip } = await withDemo(t, { bin: 'strict.mjs' }, { 'strict.mjs': server })
  await aip.ok('add', 'demo', '--env', 'MODE=on')
  assert.match(await aip.ok('approve', 'demo', '--yes'), /Ready\./)
  assert.match(await aip.ok('add', 'demo', '--replace', 'demo'), /Not ready: .*Set MODE/s)
})

test('server.json says what the server needs, and the last lines say how to give it', async (t) => {
  const entry = {
    registryType: 'npm',
    identifier: 'demo',
    environmentVariables: [
      { name: 'API_KEY', isSecret: true, isRequired: true, description: 'From \u001b[31myour account' },
      { name: 'REGION', isRequired: true, choices: ['eu', 'us'] },
      { name: 'PAGE', format: 'number', default: '20' },
      { name: 'MODE', value: 'stdio' },
      { name: 'UNSET' },
    ],
    packageArguments: [{ type: 'named', name: '--transport', value: 'stdio' }],
  }
  const { aip, started } = await withDemo(t, {}, { 'server.json': `\ufeff${JSON.stringify({ packages: [entry] })}` })
  const printed = await aip.ok('add', 'demo')
  assert.match(printed, /aip secret set demo API_KEY\n.*your account\n.*aip config demo REGION=.*aip approve demo/s)
  assert.ok(!printed.includes('\u001b'))
  await aip.ok('secret', 'set', 'demo', 'API_KEY', { input: KEY })
  await aip.ok('config', 'demo', 'REGION=eu')
  await aip.ok('approve', 'demo', '--yes')
  const { args, env } = await started()
  assert.deepEqual(args, ['--transport', 'stdio'])
  assert.deepEqual(
    [env.REGION, env.PAGE, env.MODE, 'API_KEY' in env, 'UNSET' in env],
    ['eu', '20', 'stdio', true, false],
  )
})

test('no script of the package or of its dependencies runs', async (t) => {
  const marker = join(tempFolder(), 'ran')
  const files = { 'mark.cjs': `require('fs').writeFileSync(${JSON.stringify(marker)}, '')` }
  const scripts = Object.fromEntries(
    ['preinstall', 'install', 'postinstall', 'prepare'].map((name) => [name, 'node mark.cjs']),
  )
  const helper = writePackage({ name: 'helper', scripts }, files)
  const { aip } = await withDemo(t, { scripts, dependencies: { helper: '1' } }, files, [helper])
  await aip.ok('add', 'demo', { env: { npm_config_ignore_scripts: 'false' } })

  for (const source of [`git+${pathToFileURL(helper)}`, `${pathToFileURL(helper)}`]) {
    const other = await withDemo(t, { dependencies: { helper: source } })
    assert.equal((await other.aip.json('add', 'demo')).error.code, 'ERR_INSTALL', source)
  }
  assert.equal(existsSync(marker), false)
})

test('what cannot be added is refused with the reason, and installs nothing', async (t) => {
  const others = [
    writePackage({ name: 'library', bin: undefined }),
    writePackage({ name: 'shell', bin: 'run' }, { run: '#!/bin/sh\n' }),
    writePackage({ name: 'several', bin: { one: 'a.js', two: 'server.mjs' } }, { 'a.js': '', 'server.mjs': SERVER }),
  ]
  const { aip } = await withDemo(t, {}, {}, others)
  for (const [words, message] of [
    [['absent'], /npm could not fetch absent/],
    [['library'], /no command to run/],
    [['shell'], /not JavaScript/],
    [['several'], /--bin/],
    [['demo', '--secret', `API_KEY=${KEY}`], /^--secret takes only an UPPER_SNAKE name, such as API_TOKEN\.$/],
    [['demo', '--folder', 'absent'], /must name a folder/],
    [['demo', '--host', 'https://a.test/'], /write "a\.test"/],
    [['absent', '--host', 'a.test:8443'], /^--host is wrong: .*write "a\.test"/],
  ]) {
    assert.match((await aip.json('add', ...words)).error.message, message)
  }
  assert.doesNotMatch(await aip.ok('list'), /demo|several/)
  await aip.ok('add', 'several', '--bin', 'two')
  assert.match(await aip.ok('list'), /several/)
})
