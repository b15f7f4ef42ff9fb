import assert from 'node:assert/strict'
import { test } from 'node:test'
import { likeNode, seeded } from '../support/differential.mjs'
import { sameLocaleData } from '../support/intl.mjs'
import { inRealm } from '../support/realm.mjs'

function segments([granularity, text, locale = 'en']) {
  const all = new Intl.Segmenter(locale, { granularity }).segment(text)
  const at = [undefined, -1, 1.5, 3, text.length - 1, text.length].map((index) => all.containing(index)?.index)
  return [Array.from(all, ({ segment, index, isWordLike }) => [segment, index, isWordLike]), at]
}

const EMOJI = ['👩‍🔬', '👍🏽', '🇫🇷', '🇩', '❤️', '1️⃣']
const PROSE =
  `The|quick|can't|U.S.A.|e.g.|3.14|1,000|snake_case|well-known|a@b.test|naïve|привет|שלום|مرحبا|नमस्ते|한국어`
    .split('|')
    .concat([...'     ..,!?:;"()\n'], '\r\n', '. ', '? ')

/** Versions of ICU disagree on whether a colon between letters ends a word, so only the realm's version is asked. */
const COLON = sameLocaleData.skip ? ': ' : ':'

test('graphemes, words and sentences are those of Node', async (t) => {
  const { run } = await inRealm(t)
  const { text } = seeded(1)
  const some = (granularity, parts) => Array.from({ length: 400 }, () => [granularity, text(parts, 10)])
  await likeNode(run, segments, [
    ...some('grapheme', [...EMOJI, ...'ae\u0301\u200d\r\n日한\u1100\u1161กำ\ud800']),
    ...some(
      'word',
      [...PROSE, ...EMOJI].flatMap((part) => [part === ':' ? COLON : part, ' ']),
    ),
    ...some('sentence', [...PROSE, '日本語。', '！']),
    ['word', 'a 日 b ア'],
    ['sentence', 'Τι; Ναι.', 'el'],
  ])
})

test('a Segmenter takes and refuses the options that Node does', async (t) => {
  const { run } = await inRealm(t)
  const resolved = (options) => [new Intl.Segmenter('de', options).resolvedOptions(), `${new Intl.Segmenter()}`]
  await likeNode(run, resolved, [{}, { granularity: 'word' }, { granularity: 'line' }, null, 'word'])
})

test('words that only a dictionary could find are refused', async (t) => {
  const { run } = await inRealm(t)
  for (const text of ['今日は晴れ', '你好世界', 'สวัสดีครับ']) {
    await assert.rejects(run(segments, ['word', text]), { message: /finding words in Chinese/ })
    await likeNode(run, segments, [['grapheme', text]])
  }
})
