import { connect } from "./connection.js";
import "./conversation.js";
import "./transcript.js";

connect();
