// Which files a plugin has: its own, /tmp, /data and the folders that the user grants.
import assert from 'node:assert/strict'
import { execFileSync } from 'node:child_process'
import {
  closeSync,
  existsSync,
  openSync,
  readdirSync,
  readFileSync,
  realpathSync,
  statSync,
  symlinkSync,
} from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { enable, newHost, record, tempFolder, writeFiles, writePlugin } from '../support/host.mjs'
import { pathInRealm } from '../support/node-runtime.mjs'
import { writeTools } from '../support/pandora.mjs'
import { linuxOnly } from '../support/programs.mjs'

const SOURCE = `import fs from 'node:fs'
  import os from 'node:os'
  export const run = ({ method, args }) => fs[method + 'Sync'](...args)
  export function code({ method, args }) {
    try { fs[method + 'Sync'](...args) } catch (error) { return error.code }
    return 'allowed'
  }
  export const about = () => ({ home: os.homedir(), args: process.argv.slice(2) })`
const MANIFEST = {
  runtime: 'node',
  args: ['$work'],
  configFields: [
    { key: 'notes', type: 'folder' },
    { key: 'work', type: 'folder', multiple: true },
  ],
  permissions: { storage: true, fs: ['$notes'], fsWrite: ['$work'] },
}

async function withFolders(t, config = {}, { manifest = MANIFEST, files, ...options } = {}) {
  const [host, folder] = [newHost(t, options), writePlugin(SOURCE, manifest, files)]
  await host.load(folder)
  await host.configure('demo', config)
  const call = await enable(host, folder)
  const asking =
    (tool) =>
    (method, ...args) =>
      call(tool, { method, args })
  return { host, folder, call, fs: asking('run'), code: asking('code') }
}

test('its own folder is read-only and without dot files, and nothing else exists', async (t) => {
  const files = { 'page.html': '<p>', '.env': 'KEY=1', '.git/config': '', 'node_modules/.pnpm/a': 'a' }
  const { call, fs, code, folder } = await withFolders(t, {}, { manifest: { runtime: 'node' }, files })
  assert.equal(await fs('readFile', 'page.html', 'utf8'), '<p>')
  assert.equal(await fs('readFile', '/plugin/node_modules/.pnpm/a', 'utf8'), 'a')
  assert.deepEqual(await fs('readdir', '/plugin'), ['index.js', 'node_modules', 'page.html', 'plugin.json'])
  assert.deepEqual([await fs('readdir', '/'), await fs('readdir', '/tmp')], [['plugin', 'tmp'], []])
  assert.equal((await call('about')).home, '/tmp')
  const [outside, own] = [join(writeFiles({ a: '' }), 'a'), join(folder, 'page.html')].map(pathInRealm)
  for (const path of ['.env', '.git/config', outside, `../${outside}`, own, '/data']) {
    assert.equal(await code('readFile', path), 'ENOENT', path)
  }
  assert.equal(await code('writeFile', 'page.html', ''), 'EROFS')
  assert.equal(await code('writeFile', '/new', ''), 'EACCES')
  await assert.rejects(fs('mkdir', '/data/a'), { message: /storage permission/ })
})

test('/tmp is private to a realm, and has a bound', async (t) => {
  const { call, fs, code } = await withFolders(t, {}, { limits: { memoryMb: 64 } })
  await fs('writeFile', '/tmp/aip-only-in-memory', 'a')
  assert.equal(await fs('exists', '/tmp/aip-only-in-memory'), true)
  assert.equal(await call('run', { method: 'exists', args: ['/tmp/aip-only-in-memory'] }, { fresh: true }), false)
  assert.equal(existsSync('/tmp/aip-only-in-memory'), false)
  assert.equal(await code('truncate', '/tmp/aip-only-in-memory', 16 * 2 ** 20), 'allowed')
  assert.equal(await code('writeFile', '/tmp/more', 'a'), 'ENOSPC')
})

test('/data is its home, outlasts the host, shares the quota, and needs the grant', async (t) => {
  const options = { dataDir: tempFolder(), limits: { storageBytes: 1000 } }
  const { host, folder, call, fs, code } = await withFolders(t, {}, options)
  assert.equal((await call('about')).home, '/data')
  await fs('writeFile', '/data/a', 'kept')
  assert.equal(await code('writeFile', '/data/a', 'x'.repeat(1000)), 'ENOSPC')
  await assert.rejects(fs('truncate', '/data/a', 2 ** 40), { code: 'ERR_LIMIT' })
  assert.equal((await host.storageUsage('demo')).bytes, 37)
  await host.revoke('demo', { storage: true })
  await assert.rejects(fs('readFile', '/data/a'), { code: 'ERR_PERMISSION', needs: { storage: true } })
  await host.close()

  const later = newHost(t, options)
  const callLater = await enable(later, folder)
  assert.equal(await callLater('run', { method: 'readFile', args: ['/data/a', 'utf8'] }), 'kept')
  await later.clearStorage('demo')
  assert.deepEqual(await callLater('run', { method: 'readdir', args: ['/data'] }), [])
})

test('a module that prepares /data as it loads is described before it is approved, and stores nothing then', async (t) => {
  const source = `import fs from 'node:fs'
    fs.appendFileSync('/data/starts', '.')
    export const starts = () => fs.readFileSync('/data/starts', 'utf8')`
  const call = await enable(newHost(t), writePlugin(source, { runtime: 'node', permissions: { storage: true } }))
  assert.equal(await call('starts'), '.')
})

test('fs reads, fsWrite changes, and each use is audited', linuxOnly, async (t) => {
  const top = writeFiles({ 'notes/a': 'read me', 'work/b': '', 'more/c': '', 'notes2/a': 'private' })
  const [notes, work, more] = ['notes', 'work', 'more'].map((name) => join(top, name))
  const { host, call, fs, code } = await withFolders(t, { notes, work: [work, more] })
  assert.deepEqual((await call('about')).args, [work, more])
  const events = record(host, 'audit')
  assert.equal(await fs('readFile', `${notes}/a`, 'utf8'), 'read me')
  await fs('writeFile', `${work}/b`, 'changed', { mode: 0o4755 })
  await assert.rejects(fs('unlink', `${notes}/a`), { code: 'ERR_PERMISSION', message: /permissions\.fsWrite/ })
  assert.deepEqual(
    events.map(({ kind, target, allowed, write, callId }) => [kind, target, allowed, write, typeof callId]),
    [
      ['fs', `${notes}/a`, true, undefined, 'string'],
      ['fs', `${work}/b`, true, true, 'string'],
      ['fs', `${notes}/a`, false, true, 'string'],
    ],
  )
  await fs('rename', `${work}/b`, `${more}/b`)
  await fs('chmod', `${more}/b`, 0o6755)
  assert.deepEqual([readFileSync(`${more}/b`, 'utf8'), statSync(`${more}/b`).mode & 0o7777], ['changed', 0o755])
  assert.equal(await code('mkdir', notes, { recursive: true }), 'allowed')

  for (const [expected, ...step] of [
    ['EACCES', 'rename', `${notes}/a`, `${work}/a`],
    ['EACCES', 'rename', `${more}/c`, `${notes}/a`],
    ['EACCES', 'access', `${notes}/a`, 2],
    ['EACCES', 'readdir', top],
    ['ENOENT', 'readFile', `${notes}2/a`],
    ['ENOENT', 'readFile', `${notes}/../notes2/a`],
    ['ENOENT', 'writeFile', `${top}/new`, ''],
    ['EBUSY', 'rmdir', work],
  ]) {
    assert.equal(await code(...step), expected, step.join(' '))
  }
  await host.revoke('demo', { fs: [notes] })
  await assert.rejects(fs('readFile', `${notes}/a`), { code: 'ERR_PERMISSION', needs: { fs: [notes] } })
})

test('a link is followed only while it stays inside, and a FIFO is never opened', linuxOnly, async (t) => {
  const top = writeFiles({ 'work/in/a': 'inside', 'out/a': 'outside' })
  const work = join(top, 'work')
  const links = {
    near: 'in/../in',
    full: `${work}/in`,
    up: '../out',
    far: `${top}/out`,
    fresh: '../out/new',
    loop: 'loop',
  }
  for (const [name, target] of Object.entries(links)) symlinkSync(target, join(work, name))
  execFileSync('mkfifo', [join(work, 'pipe')])
  const { host, fs, code } = await withFolders(t, { work: [work] })
  for (const name of ['near', 'full']) {
    assert.equal(await fs('readFile', `${work}/${name}/a`, 'utf8'), 'inside')
    assert.equal(await fs('realpath', `${work}/${name}/a`), `${work}/in/a`)
  }
  const events = record(host, 'audit')
  for (const path of ['up/a', 'far/a', 'fresh']) {
    await assert.rejects(fs('readFile', `${work}/${path}`), { code: 'ERR_PERMISSION', message: /leads outside/ })
    assert.equal(await code('writeFile', `${work}/${path}`, 'x'), 'EACCES')
  }
  assert.deepEqual(
    events.map(({ allowed }) => allowed),
    Array(6).fill(false),
  )
  assert.deepEqual([await code('readFile', `${work}/loop`), await code('readFile', `${work}/pipe`)], ['ELOOP', 'EPERM'])
  for (const name of await fs('readdir', work)) await fs('rm', `${work}/${name}`, { recursive: true })
  assert.deepEqual([readdirSync(work), readdirSync(`${top}/out`)], [[], ['a']])
})

test('a granted folder inside a writable one cannot be replaced by a link', linuxOnly, async (t) => {
  const top = writeFiles({ 'work/notes/a': 'inside', 'out/a': 'outside' })
  symlinkSync(`${top}/out`, `${top}/work/link`)
  const { fs, code } = await withFolders(t, { notes: `${top}/work/notes`, work: [`${top}/work`] })
  await fs('rename', `${top}/work/notes`, `${top}/work/old`)
  await fs('rename', `${top}/work/link`, `${top}/work/notes`)
  assert.equal(await code('readFile', `${top}/work/notes/a`), 'EACCES')
})

test("no grant reaches /proc, which has the app's memory and environment", linuxOnly, async (t) => {
  const work = writeFiles({ note: 'fine' })
  for (const notes of ['/proc/self', '/proc', '/']) {
    const { fs } = await withFolders(t, { notes, work: [work] })
    const refusal = { code: 'ERR_PERMISSION', message: /running programs/ }
    await assert.rejects(fs('stat', '/proc/self/comm'), refusal, notes)
    assert.equal(await fs('readFile', `${work}/note`, 'utf8'), 'fine')
  }
})

test("nor does Pandora's readFile reach a process in /proc", linuxOnly, async (t) => {
  const tools = { read: '({ path }) => readFile(path)' }
  const call = await enable(newHost(t), writeTools(tools, { entry: { permissions: { fs: ['/'] } } }))
  for (const path of ['/proc/self/comm', '/proc/thread-self/comm', `/proc/${process.pid}/comm`]) {
    await assert.rejects(call('read', { path }), { code: 'ERR_PERMISSION', message: /running programs/ }, path)
  }
  assert.equal(await call('read', { path: join(writeFiles({ note: 'fine' }), 'note') }), 'fine')
})

test('no grant reaches the files that the app has open, through /dev/fd', {
  skip: process.platform === 'win32',
}, async (t) => {
  const work = realpathSync(writeFiles({ note: 'fine' }))
  const descriptor = openSync(join(work, 'note'))
  t.after(() => closeSync(descriptor))
  const { fs } = await withFolders(t, { notes: '/dev/fd', work: [work] })
  const refusal = { code: 'ERR_PERMISSION', message: /running programs/ }
  await assert.rejects(fs('readFile', `/dev/fd/${descriptor}`, 'utf8'), refusal)
  assert.equal(await fs('readFile', `${work}/note`, 'utf8'), 'fine')
})

test('no grant reaches dataDir, or can move it', linuxOnly, async (t) => {
  const home = writeFiles({ 'app/note': 'fine' })
  symlinkSync('app', `${home}/linked`)
  const dataDir = `${home}/linked/data`
  const { host, fs, code } = await withFolders(t, { work: [home] }, { dataDir })
  await fs('writeFile', '/data/a', '')
  const [name] = readdirSync(dataDir).filter((each) => each.endsWith('.db'))
  assert.deepEqual(
    [await fs('readFile', `${home}/linked/note`, 'utf8'), await fs('readdir', `${home}/app`)],
    ['fine', ['note']],
  )
  for (const step of [
    ['readFile', `${dataDir}/${name}`],
    ['readFile', `${home}/app/data/${name}`],
    ['stat', `${dataDir}/none/none`],
    ['readdir', dataDir],
    ['writeFile', `${dataDir}/new`, ''],
    ['rename', `${home}/app/data`, `${home}/moved`],
    ['rename', `${home}/app`, `${home}/moved`],
    ['rename', `${home}/app/note`, `${home}/linked`],
    ['unlink', `${home}/linked`],
    ['chmod', `${home}/app`, 0o777],
  ]) {
    assert.equal(await code(...step), 'EACCES', step.join(' '))
  }
  for (const notes of [dataDir, `${dataDir}/storage`]) {
    await host.configure('demo', { notes, work: null })
    await host.approve('demo')
    await assert.rejects(fs('readdir', notes), { code: 'ERR_PERMISSION', message: /app's own data/ })
  }

  const tools = { read: '({ path }) => readFile(path)' }
  const call = await enable(host, writeTools(tools, { entry: { permissions: { fs: [home] } } }))
  assert.equal(await call('read', { path: `${home}/app/note` }), 'fine')
  await assert.rejects(call('read', { path: `${dataDir}/${name}` }), { code: 'ERR_PERMISSION' })
})

test('a runtime with no files ignores fs, with a warning', async (t) => {
  const [host, folder] = [newHost(t), writePlugin('export const a = () => 1', { permissions: { fs: ['/notes'] } })]
  await host.load(folder)
  assert.deepEqual((await host.permissions('demo')).declared, {})
  assert.match((await host.check(folder))[0].message, /permissions.fs is ignored in this runtime/)
})
