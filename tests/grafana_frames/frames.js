// Reads panels with their data sources' frames, and prints what Grafana's own library makes of them.
const { JSDOM } = require("jsdom");

const { window } = new JSDOM("", { url: "http://localhost/" });
for (const name of ["document", "navigator", "location", "localStorage", "Element", "HTMLElement", "CustomEvent"]) {
  Object.defineProperty(globalThis, name, { value: window[name], configurable: true });
}
Object.assign(globalThis, { window, self: window });
const grafana = require("@grafana/data");
const { lastValueFrom } = require("rxjs");

const transformers = new Map(Object.values(grafana.standardTransformers).map((each) => [each.id, each]));
grafana.standardTransformersRegistry.setInit(() =>
  [...transformers].map(([id, transformation]) => ({ id, name: id, transformation })),
);

// The settings that every panel has. Grafana registers them in its front end, which is not a library.
const fieldConfigRegistry = new grafana.FieldConfigOptionsRegistry(() =>
  Object.entries({ displayName: grafana.displayNameOverrideProcessor, unit: grafana.stringOverrideProcessor }).map(
    ([id, process]) => ({ id, path: id, name: id, process, shouldApply: (field) => id !== "unit" || field.type !== "time" }),
  ),
);

async function shown({ panel, frames }) {
  const transformed = await lastValueFrom(
    grafana.transformDataFrame(panel.transformations ?? [], frames.map(grafana.toDataFrame)),
  );
  const data = grafana.applyFieldOverrides({
    data: transformed,
    fieldConfig: { overrides: [], ...panel.fieldConfig },
    fieldConfigRegistry,
    replaceVariables: (text) => text,
    theme: grafana.createTheme(),
    timeZone: "utc",
  });
  return data.map((frame) =>
    frame.fields.map((field) => ({
      name: grafana.getFieldDisplayName(field, frame, data),
      type: field.type,
      unit: field.config.unit ?? null,
      values: field.values,
      texts: field.values.map((value) => grafana.formattedValueToString(field.display(value))),
    })),
  );
}

Promise.all(JSON.parse(require("fs").readFileSync(0, "utf8")).map(shown)).then((panels) =>
  process.stdout.write(JSON.stringify(panels)),
);
