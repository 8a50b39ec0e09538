const {LanguageClient} = require("vscode-languageclient/node");

const client = new LanguageClient("rudac", {command: "rudac", args: ["lsp"]}, {documentSelector: [{language: "rk"}]});

exports.activate = () => client.start();
exports.deactivate = () => client.stop();
