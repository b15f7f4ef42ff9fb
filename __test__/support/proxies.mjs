// Real proxies. Each has a loopback address of its own, so a server can tell which way a request came.
import { once } from 'node:events'
import { connect, createServer } from 'node:net'
import { join } from 'node:path'
import { startProgram } from './cli.mjs'
import { until, writeFiles } from './host.mjs'
import { needsOnLinux } from './programs.mjs'

export const needsProxies = needsOnLinux('tinyproxy', 'microsocks')

const ROUTES = { '127.0.0.1': 'direct', '127.0.0.2': 'tinyproxy', '127.0.0.3': 'microsocks' }

/** The way that a request came. */
export const routeOf = (request) => ROUTES[request.socket.remoteAddress]

/** Neither program can be told to choose a port, so each is given one that was free a moment ago. */
async function startOnFreePort(t, address, start) {
  const finder = createServer().listen(0, address)
  await once(finder, 'listening')
  const { port } = finder.address()
  await once(finder.close(), 'close')
  const { child } = start(port)
  t.after(() => child.kill('SIGKILL'))
  const accepts = () => {
    const probe = connect(port, address)
    return once(probe, 'connect').then(
      () => probe.destroy(),
      () => false,
    )
  }
  await until(accepts, 'the proxy listens')
  return `${address}:${port}`
}

/** Resolves to its address. `settings` are more lines for its configuration file. */
export const startTinyproxy = (t, ...settings) =>
  startOnFreePort(t, '127.0.0.2', (port) => {
    const lines = [
      `Port ${port}`,
      'Listen 127.0.0.2',
      'Bind 127.0.0.2',
      'Timeout 60',
      'LogLevel Error',
      ...settings,
      '',
    ]
    const folder = writeFiles({ 'tinyproxy.conf': lines.join('\n') })
    return startProgram('tinyproxy', ['-d', '-c', join(folder, 'tinyproxy.conf')])
  })

/** Resolves to its address. */
export const startMicrosocks = (t, ...options) =>
  startOnFreePort(t, '127.0.0.3', (port) =>
    startProgram('microsocks', ['-i', '127.0.0.3', '-p', `${port}`, '-b', '127.0.0.3', ...options]),
  )
