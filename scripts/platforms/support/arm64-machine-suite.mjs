// Runs inside the emulated machine: the Node tests whose paths hold one of the arguments.
import { root } from '../../support/run.mjs'
import { runSuite } from './suite.mjs'

/** @type {import('./suite.mjs').Gap[]} */
const GAPS = [
  { reason: 'emulation is too slow', test: /endless files in \/tmp|at most 10,000 modules/, error: /ERR_TIMEOUT/ },
]

const setting = { checkout: root, node: [process.execPath], env: {}, logs: '/tmp/logs', keepsLogs: false, gaps: GAPS }
await runSuite(setting, process.argv.slice(2))
