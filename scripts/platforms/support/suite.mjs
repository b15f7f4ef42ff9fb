// Runs the Node tests with a Node that needs an emulator, each file in a process of its own, and counts the outcomes.
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { closeSync, mkdirSync, openSync, readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { availableParallelism } from 'node:os'
import { join } from 'node:path'
import { END } from './reporter.mjs'

/** @typedef {import('./reporter.mjs').Outcome} Outcome */

/**
 * A failure that the emulator causes. It is counted apart, and does not fail the run.
 * @typedef {object} Gap
 * @property {string} reason
 * @property {RegExp} [test] Matches "<file>: <the test's name>".
 * @property {RegExp} [error]
 */

/**
 * @typedef {object} Setting
 * @property {string} checkout
 * @property {string[]} node The command that starts Node.
 * @property {Record<string, string>} env
 * @property {string} logs The folder for each file's output.
 * @property {boolean} [keepsLogs] False if that folder is gone after the run.
 * @property {Gap[]} gaps
 */

/** It only stops a file that hangs. Under qemu the slowest file takes about ten minutes. */
const FILE_SECONDS = Number(process.env.AIP_TEST_FILE_SECONDS ?? 1200)

/** @param {Setting} setting @param {string} file @returns {Promise<Outcome[]>} */
async function runFile({ checkout, node, env, logs }, file) {
  const log = join(logs, file.replaceAll('/', '-'))
  // Files and not pipes: Windows' Node cannot use a pipe that comes from outside Wine.
  const output = openSync(`${log}.log`, 'w')
  writeFileSync(`${log}.jsonl`, '')
  const reporter = [
    '--test-reporter=./scripts/platforms/support/reporter.mjs',
    `--test-reporter-destination=${log}.jsonl`,
  ]
  const child = spawn(node[0], [...node.slice(1), ...reporter, `__test__/${file}`], {
    cwd: checkout,
    env: { ...process.env, ...env },
    stdio: ['ignore', output, output],
    timeout: FILE_SECONDS * 1000,
    killSignal: 'SIGKILL',
  })
  const [code, signal] = await once(child, 'exit')
  closeSync(output)
  const lines = readFileSync(`${log}.jsonl`, 'utf8').split('\n').slice(0, -1)
  /** @type {Outcome[]} */
  const outcomes = lines.filter((line) => line !== END).map((line) => JSON.parse(line))
  if (signal || lines.at(-1) !== END || (code !== 0 && !outcomes.some(({ status }) => status === 'failed'))) {
    const ending = child.killed ? `stopped after ${FILE_SECONDS} seconds` : `ended with ${signal ?? code}`
    outcomes.push({ name: '(the file)', status: 'failed', error: `${ending}\n${readFileSync(`${log}.log`, 'utf8')}` })
  }
  return outcomes
}

/**
 * Sets this process's exit code if a test fails.
 * @param {Setting} setting
 * @param {string[]} wanted Only the files whose paths hold one of these are run, or all if there are none.
 */
export async function runSuite(setting, wanted) {
  const all = readdirSync(join(setting.checkout, '__test__'), { recursive: true, encoding: 'utf8' })
    .filter((path) => path.endsWith('.test.mjs'))
    .sort()
  const files =
    wanted.length === 0 ? all : [...new Set(wanted.flatMap((part) => all.filter((path) => path.includes(part))))]
  const unmatched = wanted.find((part) => !all.some((path) => path.includes(part)))
  if (unmatched) throw new Error(`No test file's path holds ${unmatched}.`)
  mkdirSync(setting.logs, { recursive: true })

  const counts = { passed: 0, failed: 0, skipped: 0 }
  /** @type {Map<string, number>} */
  const countsByGap = new Map()
  /** @type {(file: string, outcome: Outcome) => void} */
  const count = (file, { name, status, error = '' }) => {
    const title = `${file}: ${name}`
    const explains = (/** @type {Gap} */ gap) => (gap.test?.test(title) ?? true) && (gap.error?.test(error) ?? true)
    const gap = status === 'failed' ? setting.gaps.find(explains) : undefined
    if (gap) countsByGap.set(gap.reason, (countsByGap.get(gap.reason) ?? 0) + 1)
    else counts[status]++
    if (status === 'failed' && !gap) console.log(`FAILED ${title}\n${error.split('\n').slice(0, 12).join('\n')}\n`)
  }
  const queue = files.values()
  const work = async () => {
    for (const file of queue) {
      const started = Date.now()
      const outcomes = await runFile(setting, file)
      for (const outcome of outcomes) count(file, outcome)
      console.log(`${file}: ${outcomes.length} tests in ${Math.round((Date.now() - started) / 1000)} s`)
    }
  }
  await Promise.all(Array.from({ length: availableParallelism() }, work))

  console.log(`\nRan ${files.length} of ${all.length} files.`)
  if (setting.keepsLogs !== false) console.log(`Their output is in ${setting.logs}.`)
  for (const [reason, number] of countsByGap) console.log(`${number} counted apart: ${reason}`)
  console.log(`${counts.passed} passed, ${counts.failed} failed, ${counts.skipped} skipped`)
  if (counts.failed > 0 || counts.passed === 0) process.exitCode = 1
}
