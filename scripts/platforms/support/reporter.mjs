// A reporter for Node's test runner that prints a line of JSON for each test, as soon as the test ends.
// Its last line is END, which a file that exits early lacks.

/**
 * @typedef {object} Outcome
 * @property {string} name
 * @property {'passed' | 'failed' | 'skipped'} status
 * @property {string} [error]
 */

import { inspect } from 'node:util'

export const END = '"end"'

/** @param {AsyncIterable<import('node:test/reporters').TestEvent>} events */
export default async function* report(events) {
  for await (const { type, data } of events) {
    // Node reports an error that is thrown after its test has ended only in this way.
    if (type === 'test:diagnostic' && data.message.includes('generated asynchronous activity')) {
      yield `${JSON.stringify({ name: '(the file)', status: 'failed', error: data.message })}\n`
    }
    if (type !== 'test:pass' && type !== 'test:fail') continue
    const error = type === 'test:fail' ? data.details.error : undefined
    // A group is counted through its tests, unless the group itself is what failed.
    if (Object(error).failureType === 'subtestsFailed' || (data.details.type === 'suite' && !error)) continue
    /** @type {Outcome} */
    const outcome = error
      ? { name: data.name, status: 'failed', error: inspect(error.cause ?? error) }
      : { name: data.name, status: data.skip ? 'skipped' : 'passed' }
    yield `${JSON.stringify(outcome)}\n`
  }
  yield `${END}\n`
}
