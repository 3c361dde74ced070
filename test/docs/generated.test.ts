import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import Ajv from 'ajv';
import { describe, expect, it } from 'vitest';
import { parse } from 'yaml';
import { catalogue } from '../../catalogue.js';
import { findPipeline, shippedPipelines } from '../../cli/pipelines.js';
import { loadDefinitions } from '../../engine/listing.js';
import { generatedFiles } from '../../scripts/generated-files.mjs';
import { root } from '../support/weir.js';

const definitions = await loadDefinitions(catalogue);

it('every component states its effect on delivery, for the reference', () => {
  expect(definitions.filter(({ delivery }) => !delivery).map(({ name }) => name)).toEqual([]);
});

it('the generated files are current; if not, run "npm run generate"', async () => {
  for (const [path, text] of Object.entries(await generatedFiles()))
    expect(readFileSync(path, 'utf8'), path).toBe(text);
});

describe('the JSON Schema', () => {
  const validate = new Ajv().compile(JSON.parse(readFileSync(join(root, 'pipeline.schema.json'), 'utf8')));
  const withStream = (stream, more = {}) => validate({ ...more, streams: { s: stream } });
  const withStep = ({ role, name }, options) =>
    withStream(role === 'source' ? { source: { [name]: options } } : { [`${role}s`]: [{ [name]: options }] });

  it('accepts the shipped pipelines and templates', () => {
    const templates = ['starter/pipeline.yaml', 'plugin/plugin.yaml'].map((file) => join(root, 'examples', file));
    const files = [...shippedPipelines().map(findPipeline), ...templates];
    expect(files.filter((file) => !validate(parse(readFileSync(file, 'utf8'), { merge: true })))).toEqual([]);
  });

  it('accepts every example, and a parameter for every option', () => {
    for (const definition of definitions) {
      const parameters = Object.fromEntries(Object.keys(definition.schema.shape).map((name) => [name, '${x}']));
      const verdicts = [definition.example, parameters, '${x}', { ...definition.example, no_such_option: 1 }].map(
        (options) => withStep(definition, options),
      );
      expect(verdicts, definition.name).toEqual([true, true, true, false]);
    }
    expect(withStream({ enabled: '${x}', from: '${x}', only: ['${x}'], operators: '${x}', sinks: ['${x}'] })).toBe(
      true,
    );
  });

  it('refuses wrong values and unknown names, unless a plug-in may add them', () => {
    expect(withStream({ source: { dht: { port: 'high' } } })).toBe(false);
    expect(withStream({ sorce: 'dht' })).toBe(false);
    for (const step of ['dedup', { dedup: {} }]) {
      expect(withStream({ operators: [step] })).toBe(false);
      expect(withStream({ operators: [step] }, { plugins: ['./mine.mjs'] })).toBe(true);
    }
  });
});
