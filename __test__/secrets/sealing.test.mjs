import assert from 'node:assert/strict'
import { test } from 'node:test'
import { gzipSync } from 'node:zlib'
import { enable, newHost, record, running, tempFolder, until, vaultKey } from '../support/host.mjs'
import { startServer } from '../support/server.mjs'
import { cookieSite, fetching, naming } from '../support/session.mjs'
import { startTlsServer } from '../support/tls.mjs'

const REAL = 'real /+&="\\<%41>?#key'
const STAND_IN = /^sealed[0-9a-f]{32}$/
const EVERYWHERE = ['headers', 'url', 'body']

/** A plugin that may reach two hosts, whose TOKEN is sealed to the first. `standIn` is what it gets. */
async function sealed(t, places, handle = cookieSite) {
  const server = await startServer(t, handle)
  const hosts = ['api.test', 'sub.api.test']
  const plugin = await fetching(t, { hosts, secrets: ['TOKEN'], network: naming(server, ...hosts) })
  await plugin.host.setSecret('demo', 'TOKEN', REAL, { seal: { hosts: ['API.test'], in: places } })
  const standIn = await plugin.run((_, api) => api.secret('TOKEN'))
  assert.match(standIn, STAND_IN)
  return { ...plugin, server, standIn, last: () => server.requests.at(-1) }
}

test('the walkthrough works unchanged, after a restart too', async (t) => {
  const server = await startTlsServer(t, 'api.example.test', ({ headers, url }, response) =>
    response.writeHead(headers.authorization === `Bearer ${REAL}` ? 200 : 401).end(JSON.stringify({ url })),
  )
  const source = `export async function lookup(args, api) {
    const res = await api.fetch('https://api.example.test/things/' + args.id, {
      headers: { Authorization: 'Bearer ' + api.secret('API_TOKEN') },
    })
    if (res.status !== 200) throw new Error('upstream ' + res.status)
    return res.json()
  }
  export const peek = (_, api) => api.secret('API_TOKEN')`
  const options = { dataDir: tempFolder(), vaultKey, network: server.network }
  const manifest = { permissions: { network: ['api.example.test'], secrets: ['API_TOKEN'] } }
  const { host, folder, call } = await running(t, source, { manifest, ...options })
  await host.setSecret('demo', 'API_TOKEN', REAL, { seal: { hosts: ['api.example.test'] } })
  const standIns = new Set()
  for (const each of [call, await enable(newHost(t, options), folder)]) {
    assert.deepEqual(await each('lookup', { id: 7 }), { url: '/things/7' })
    standIns.add(await each('peek'))
  }
  assert.equal([...standIns].filter((text) => STAND_IN.test(text)).length, 2)
})

test("a cookie that holds the value goes back only to the seal's host", async (t) => {
  const cookie = `token=${encodeURIComponent(REAL)}`
  const handle = (_, response) => response.setHeader('set-cookie', `${cookie}; Domain=api.test`).end()
  const { get, standIn, last } = await sealed(t, undefined, handle)
  await get('http://api.test/')
  await get('http://api.test/')
  assert.equal(last().headers.cookie, cookie)
  await get('http://sub.api.test/')
  assert.equal(last().headers.cookie, `token=${standIn}`)
})

test('a tool that keeps writing a secret cannot undo the sealing of it', async (t) => {
  const { host, run } = await fetching(t, { secrets: ['TOKEN'], dataDir: tempFolder(), vaultKey })
  await run((_, api) => api.setSecret('TOKEN', 'the first value'))
  const audit = record(host, 'audit')
  const writing = run(async (_, api) => {
    const write = async () => {
      for (let count = 0; count < 50; count++) await api.setSecret('TOKEN', `rotated ${count}`)
    }
    await Promise.allSettled(Array.from({ length: 16 }, write))
  })
  await until(() => audit.length > 16)
  await host.setSecret('demo', 'TOKEN', REAL, { seal: { hosts: ['api.test'] } })
  await writing
  assert.match(await run((_, api) => api.secret('TOKEN')), STAND_IN)
})

test('Basic credentials work unchanged', async (t) => {
  const { get, standIn, last } = await sealed(t)
  for (const credentials of ['ada@example.com:KEY', 'KEY:', 'ada:not sealed']) {
    await get('http://api.test/', { headers: { authorization: `Basic ${btoa(credentials.replace('KEY', standIn))}` } })
    assert.equal(last().headers.authorization, `Basic ${btoa(credentials.replace('KEY', REAL))}`)
  }
})

test('the value goes only into the places, and to the hosts, that the seal names', async (t) => {
  for (const places of [undefined, ['url'], ['body'], EVERYWHERE]) {
    const { get, standIn, last } = await sealed(t, places)
    for (const [name, opened] of [
      ['api.test', places ?? ['headers']],
      ['sub.api.test', []],
    ]) {
      await get(`http://${name}/?key=${standIn}`, { method: 'POST', headers: { 'x-key': standIn }, body: standIn })
      const { headers, url, body } = last()
      const arrived = [headers['x-key'], new URL(url, 'http://any').searchParams.get('key'), String(body)]
      assert.deepEqual(
        arrived,
        EVERYWHERE.map((place) => (opened.includes(place) ? REAL : standIn)),
      )
    }
  }
})

test('the value is escaped for where it goes', async (t) => {
  const { get, run, standIn, last } = await sealed(t, EVERYWHERE)
  await get(`http://api.test/bot${standIn}/send`)
  assert.deepEqual(last().url.split('/').map(decodeURIComponent), ['', `bot${REAL}`, 'send'])

  const json = [JSON.stringify({ key: standIn }), (body) => JSON.parse(body).key]
  for (const [type, body, read] of [
    ['application/json', ...json],
    ['Application/vnd.api+JSON ; charset=utf-8', ...json],
    ['text/plain', ...json],
    ['application/x-www-form-urlencoded', `key=${standIn}&a=1`, (body) => new URLSearchParams(body).get('key')],
    ['text/xml', `<k>${standIn}</k>`, (body) => body === '<k>real /+&amp;=&quot;\\&lt;%41&gt;?#key</k>' && REAL],
  ]) {
    await get('http://api.test/', { method: 'POST', headers: { 'content-type': type }, body })
    assert.equal(read(String(last().body)), REAL, type)
  }

  await run(async (_, api) => {
    const body = new FormData()
    body.append('key', api.secret('TOKEN'))
    await api.fetch('http://api.test/', { method: 'POST', body })
  })
  assert.equal((await new Response(last().body, { headers: last().headers }).formData()).get('key'), REAL)
})

test('each hop decides again', async (t) => {
  const { get, standIn, server } = await sealed(t, EVERYWHERE, ({ url, headers }, response) => {
    const next = { '/1': 'http://sub.api.test/2', '/2': 'http://api.test/3' }[url.slice(0, 2)]
    const location = `${next}?key=${encodeURIComponent(headers['x-key'])}`
    response.writeHead(next ? 307 : 200, next && { location }).end()
  })
  await get(`http://api.test/1?key=${standIn}`, { method: 'POST', headers: { 'x-key': standIn }, body: standIn })
  assert.deepEqual(
    server.requests.map(({ url, headers, body }) => [
      decodeURIComponent(url.split('=')[1]),
      headers['x-key'],
      String(body),
    ]),
    [REAL, standIn, REAL].map((value) => Array(3).fill(value)),
  )
})

test('an echo of the value comes back as the stand-in, and audit events never hold it', async (t) => {
  const { host, run, standIn } = await sealed(t, EVERYWHERE, ({ headers }, response) => {
    const key = headers['x-key']
    const body = gzipSync(JSON.stringify([key, encodeURIComponent(key), btoa(key), Buffer.from(key).toString('hex')]))
    response.writeHead(401, `Bad key ${key}`, { 'x-echo': key, 'content-encoding': 'gzip' }).end(body)
  })
  const audit = record(host, 'audit')
  async function tool(_, api) {
    const key = api.secret('TOKEN')
    const response = await api.fetch(`http://api.test/?key=${key}`, { headers: { 'x-key': key } })
    return [response.statusText, response.url, response.headers['x-echo'], ...response.json()]
  }
  const url = `http://api.test/?key=${standIn}`
  assert.deepEqual(await run(tool), [`Bad key ${standIn}`, url, ...Array(5).fill(standIn)])
  assert.equal(audit.at(-1).target, url)
})

test('the last values that were replaced or deleted stay hidden, until one is set again with no seal', async (t) => {
  const seen = []
  const { host, run, standIn } = await sealed(t, undefined, ({ headers }, response) => {
    seen.push(headers['x-key'])
    response.end(JSON.stringify(seen))
  })
  async function readLog(_, api) {
    const response = await api.fetch('http://api.test/', { headers: { 'x-key': api.secret('TOKEN') ?? 'none' } })
    // Reversed, so that the redaction of results plays no part.
    return response.json().map((key) => [...key].reverse())
  }
  const log = async () => (await run(readLog)).map((letters) => letters.reverse().join(''))
  await log()
  // Setting the fifth value twice takes no place among the four that are kept.
  for (const value of ['second value', 'third value', 'fourth value', 'fifth value', 'fifth value']) {
    await host.setSecret('demo', 'TOKEN', value, { seal: { hosts: ['api.test'] } })
    assert.deepEqual(new Set(await log()), new Set([standIn]))
  }
  await host.setSecret('demo', 'TOKEN', null)
  assert.deepEqual(await log(), [REAL, ...Array(5).fill(standIn), 'none'])
  await host.setSecret('demo', 'TOKEN', 'third value')
  assert.deepEqual((await log()).slice(1, 4), [standIn, 'third value', standIn])
})

test("a cookie that holds a replaced value still goes back only to the seal's host", async (t) => {
  const cookie = `token=${encodeURIComponent(REAL)}`
  const handle = (_, response) => response.setHeader('set-cookie', `${cookie}; Domain=api.test`).end()
  const { host, get, standIn, last } = await sealed(t, undefined, handle)
  await get('http://api.test/')
  await host.setSecret('demo', 'TOKEN', 'the next value', { seal: { hosts: ['api.test'] } })
  await get('http://api.test/')
  assert.equal(last().headers.cookie, cookie)
  await get('http://sub.api.test/')
  assert.equal(last().headers.cookie, `token=${standIn}`)
})

test('a plugin that knows how the value starts learns nothing from guessing more of it', async (t) => {
  const start = 'the.same.claims.'.repeat(20)
  const { host, run, standIn } = await sealed(t, undefined, ({ body }, response) => response.end(body))
  await host.setSecret('demo', 'TOKEN', `${start}right`, { seal: { hosts: ['api.test'] } })
  async function tryOut(guess, api) {
    const echoed = await api.fetch('http://api.test/', { method: 'POST', body: guess })
    const refusal = await api.setSecret(guess, null).catch((error) => error.message)
    return [echoed.text(), refusal.includes(guess)]
  }
  for (const guess of [`${start}r`, `${start}w`]) assert.deepEqual(await run(tryOut, guess), [guess, true])
  assert.deepEqual(await run(tryOut, `${start}${start}right`), [start + standIn, false])
})

test('a value that would break a header or pass bodyBytes is not sent', async (t) => {
  const { host, get, standIn, server } = await sealed(t)
  const seal = { hosts: ['api.test'], in: EVERYWHERE }
  await host.setSecret('demo', 'TOKEN', 'first\r\nx-injected: 1', { seal })
  const message = /^(?!.*injected).*line break/
  await assert.rejects(get('http://api.test/', { headers: { 'x-key': standIn } }), { code: 'ERR_FETCH', message })
  await host.setSecret('demo', 'TOKEN', 'k'.repeat(65_536), { seal })
  await assert.rejects(get('http://api.test/', { method: 'POST', body: standIn.repeat(600) }), { code: 'ERR_LIMIT' })
  assert.equal(server.connections, 0)
})

test('only the user can change or unseal it, and revoking it closes the seal', async (t) => {
  const { host, run, get, standIn, last } = await sealed(t)
  for (const value of ['a value of its own', null]) {
    await assert.rejects(
      run((value, api) => api.setSecret('TOKEN', value), value),
      { code: 'ERR_PERMISSION', message: /sealed/ },
    )
  }
  await host.revoke('demo', { secrets: ['TOKEN'] })
  await get('http://api.test/', { headers: { 'x-key': standIn } })
  assert.equal(last().headers['x-key'], standIn)

  await host.approve('demo')
  await host.setSecret('demo', 'TOKEN', 'unsealed')
  assert.equal(await run((_, api) => api.secret('TOKEN').length), 8)
})

test('a seal that could not work is refused, and the old value kept', async (t) => {
  const { host, get, standIn, last } = await sealed(t)
  for (const [value, seal] of [
    [REAL, { hosts: [] }],
    [REAL, { hosts: ['https://api.test'] }],
    [REAL, { hosts: ['api.test'], in: ['query'] }],
    [REAL, { host: 'api.test' }],
    ['short', { hosts: ['api.test'] }],
  ]) {
    await assert.rejects(host.setSecret('demo', 'TOKEN', value, { seal }), { code: 'ERR_CONFIG' }, JSON.stringify(seal))
  }
  await get('http://api.test/', { headers: { 'x-key': standIn } })
  assert.equal(last().headers['x-key'], REAL)
})
