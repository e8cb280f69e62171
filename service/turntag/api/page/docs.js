const isNdjson = (type) => type?.includes("ndjson");

// Swagger UI takes any type with "json" in its name for one JSON value. So it would put quotes
// around an example of NDJSON, and fail to parse a reply.
const ndjsonAsText = {
  afterLoad({ fn: { getSampleSchema } }) {
    this.fn.getSampleSchema = (schema, type, config, example) =>
      isNdjson(type) ? example : getSampleSchema(schema, type, config, example);
  },
  wrapComponents: {
    responseBody: (Original, { React }) => (props) =>
      React.createElement(Original, isNdjson(props.contentType) ? { ...props, contentType: "text/plain" } : props),
  },
};

SwaggerUIBundle({
  url: new URL("openapi.json", location).href,
  dom_id: "#reference",
  deepLinking: true,
  showCommonExtensions: true,
  validatorUrl: null,
  plugins: [ndjsonAsText],
});
