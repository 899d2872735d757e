const { AsyncLocalStorage } = require("node:async_hooks");
const { HttpError } = require("./web");

const storage = new AsyncLocalStorage();

exports.tenant = () => {
  const tenant = storage.getStore();
  if (!tenant) throw new Error("no company is selected");
  return tenant;
};

exports.enter = (request, proceed) => {
  const tenant = request.services.tenants.find(({ id }) => id === request.headers["x-tenant"]);
  request.user = request.headers["x-user"];
  if (!tenant || !request.user) throw new HttpError(401, "sign in first");
  request.isAgent = tenant.agents.includes(request.user);
  return storage.run(tenant, proceed, request);
};

exports.permit = (request, proceed) => {
  if (request.route.options.agents && !request.isAgent) throw new HttpError(403, "for agents");
  return proceed(request);
};
