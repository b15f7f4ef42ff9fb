import assert from 'node:assert/strict'
import { fork } from 'node:child_process'
import { once } from 'node:events'
import { test } from 'node:test'
import { setTimeout as sleep } from 'node:timers/promises'
import { enable, newHost, until, vaultKey, writeFiles } from '../support/host.mjs'
import { withProvider } from '../support/oauth.mjs'
import { startServer } from '../support/server.mjs'

const isSignedIn = (result) => assert.match(result, /^200 ada/)
const renewals = (provider) => provider.grants.filter((type) => type === 'refresh_token').length

/** Makes the provider's next answers wait. Gives `{ count, release }`. */
function holdTokens(provider) {
  const held = { count: 0 }
  const released = new Promise((release) => Object.assign(held, { release }))
  provider.beforeToken = () => {
    held.count++
    return released
  }
  return held
}

test('a token that is due is renewed once for many calls, before the API sees it', async (t) => {
  const { provider, api, me, signIn } = await withProvider(t, { life: 1 })
  await signIn()
  provider.life = 3600
  await sleep(600)
  for (const result of await Promise.all(Array.from({ length: 20 }, () => me()))) isSignedIn(result)
  isSignedIn(await me())
  assert.deepEqual([renewals(provider), api.requests.length], [1, 21])
})

test('a 401 renews the token and repeats the request, unless that has just proved useless', async (t) => {
  const { provider, api, me, signIn } = await withProvider(t)
  await signIn()
  await provider.dropAccessToken()
  isSignedIn(await me({ method: 'POST', body: 'data' }))
  assert.deepEqual(
    api.requests.map(({ body }) => `${body}`),
    ['data', 'data'],
  )
  for (let round = 0; round < 3; round++) assert.match(await me({ url: api.url('/never') }), /^401/)
  assert.equal(renewals(provider), 2)
})

test('an access token stays hidden from the plugin after it is renewed', async (t) => {
  const { provider, api, me, signIn } = await withProvider(t)
  await signIn()
  await provider.dropAccessToken()
  isSignedIn(await me())
  const [old, renewed] = api.requests.map(({ headers }) => headers.authorization)
  assert.notEqual(old, renewed)
  const log = await startServer(t, (_, response) => response.end(old))
  assert.match(await me({ url: log.url() }), /^200 Bearer sealed[0-9a-f]{32}$/)
})

test('a 401 to a streamed upload renews the token for the next request, but not for each', async (t) => {
  const { provider, api, host, signIn } = await withProvider(t)
  await signIn()
  await provider.dropAccessToken()
  const upload = (path) => host.call('demo:upload', { url: api.url(path) })
  assert.deepEqual([await upload('/'), await upload('/')], [401, 200])
  for (let round = 0; round < 3; round++) assert.equal(await upload('/never'), 401)
  assert.equal(renewals(provider), 1)
})

test('two processes rotate a token once between them', async (t) => {
  const { provider, api, folder, dataDir, me, signIn } = await withProvider(t)
  await signIn()
  const other = fork(new URL('./other-process.mjs', import.meta.url), [dataDir, folder, api.url()], { execArgv: [] })
  t.after(() => other.kill())
  for (let round = 1; round <= 3; round++) {
    await provider.dropAccessToken()
    const [held, before] = [holdTokens(provider), api.requests.length]
    other.send('call')
    const results = Promise.all([me(), once(other, 'message')])
    await until(() => held.count > 0 && api.requests.length === before + 2)
    held.release()
    const [ours, [theirs]] = await results
    isSignedIn(ours)
    assert.deepEqual([theirs, held.count, renewals(provider)], [200, 1, round])
  }
})

test('a rotated token is saved even if its call is aborted and the host is closed', async (t) => {
  const { host, provider, api, folder, dataDir, me, signIn } = await withProvider(t)
  await signIn()
  await provider.dropAccessToken()
  const [held, controller] = [holdTokens(provider), new AbortController()]
  const aborted = assert.rejects(me({}, { signal: controller.signal }), { code: 'ERR_ABORTED' })
  await until(() => held.count > 0)
  controller.abort()
  await aborted
  const closing = host.close()
  await sleep(100)
  held.release()
  await closing
  const call = await enable(newHost(t, { dataDir, vaultKey }), folder)
  assert.deepEqual([(await call('me', { url: api.url() }))[0], renewals(provider)], [200, 1])
})

test('signing out during a renewal stands', async (t) => {
  const { host, provider, me, signIn } = await withProvider(t)
  await signIn()
  await provider.dropAccessToken()
  const held = holdTokens(provider)
  const ended = assert.rejects(me(), { code: 'ERR_SIGN_IN' })
  await until(() => held.count > 0)
  await host.setSecret('demo', 'ACCOUNT', null)
  held.release()
  await ended
  assert.equal((await host.secrets('demo'))[0].signedIn, false)
})

test('a provider that is down costs one call, and one that revoked the grant costs the sign-in', async (t) => {
  const { host, provider, me, signIn } = await withProvider(t)
  await signIn()
  await provider.dropAccessToken()
  const refreshToken = provider.tokens.at(-1)
  provider.beforeToken = (response) => response.writeHead(503).end(JSON.stringify({ error: refreshToken }))
  await assert.rejects(me(), ({ code, message }) => code === 'ERR_FETCH' && !message.includes(refreshToken))
  provider.beforeToken = undefined
  isSignedIn(await me())

  await provider.revoke()
  await assert.rejects(me(), { code: 'ERR_SIGN_IN', message: /ACCOUNT.*revoked/ })
  assert.equal((await host.secrets('demo'))[0].signedIn, false)
  await signIn()
  isSignedIn(await me())
})

test('a Node program that read its stand-in before the sign-in uses it afterwards, across renewals', async (t) => {
  const { host, provider, api, folder, manifest, call, signIn } = await withProvider(t)
  const source = `let token, calls = 0
  export async function me({ url }) {
    token ??= process.env.ACCOUNT
    calls++
    return [(await fetch(url, { headers: { authorization: 'Bearer ' + token } })).status, calls]
  }`
  await host.load(writeFiles({ 'plugin.json': { ...manifest, runtime: 'node' }, 'index.js': source }, folder))
  await assert.rejects(call('me', { url: api.url() }), { code: 'ERR_SIGN_IN', message: /ACCOUNT/ })
  await signIn()
  assert.deepEqual(await call('me', { url: api.url() }), [200, 2])
  await provider.dropAccessToken()
  assert.deepEqual(await call('me', { url: api.url() }), [200, 3])
})
