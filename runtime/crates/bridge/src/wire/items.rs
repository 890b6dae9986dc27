//! The items of the catalogs that can cross.

use std::path::PathBuf;
use std::time::Duration;

use helve::catalog::{
    Command, Completing, Instruction, Item, McpServer, Model, Prices, Profile, Resource, Skill, SubAgent, Template,
};
use helve::model::Thinking;
use helve::{BoxFuture, Result, ToolDefinition};
use serde_json::{Value, json};

use super::code::Code;
use super::context::Actor;
use super::fields::{field, field_or_default, plain_fields, with};
use super::{output, tools};

pub(crate) trait Crossing: Item {
    /// The `kind` of a part that is one.
    const PART: &'static str;

    fn data(&self) -> Value;
    /// With no more than what can't be changed later.
    fn blank(data: &Value, code: &Code) -> Result<Self>;
    fn patched(self, patch: &Value, code: &Code) -> Result<Self>;

    /// As another extension may see it.
    fn public_data(&self) -> Value {
        self.data()
    }

    /// Whether it is the other with only its data changed.
    fn is_edit_of(&self, _other: &Self) -> bool {
        true
    }

    fn read(data: &Value, code: &Code) -> Result<Self> {
        let code = code.for_part(data);
        Self::blank(data, &code)?.patched(data, &code)
    }
}

/// Runs an expression for each type that can cross, with `$item` as its name.
macro_rules! for_each_item {
    ($item:ident => $body:block) => {
        $crate::wire::items::for_each_item!(@of $item $body helve::ToolDefinition, helve::catalog::Resource,
            helve::catalog::Template, helve::catalog::Command, helve::catalog::Instruction, helve::catalog::Skill,
            helve::catalog::Profile, helve::catalog::SubAgent, helve::catalog::Model, helve::catalog::McpServer)
    };
    (@of $item:ident $body:block $($type:ty),*) => {$({
        type $item = $type;
        $body
    })*};
}

pub(crate) use for_each_item;

fn named(mut data: Value, name: &str) -> Value {
    data["name"] = name.into();
    data
}

impl Crossing for ToolDefinition {
    const PART: &'static str = "tool";

    fn data(&self) -> Value {
        tools::data(self)
    }

    /// Its functions stay where they are, so only those that an editor adds are named.
    fn public_data(&self) -> Value {
        let mut data = self.data();
        if let Some(judges) = data["approval"].get_mut("judges") {
            *judges = json!([]);
        }
        data
    }

    fn blank(data: &Value, code: &Code) -> Result<Self> {
        tools::blank(data, code, "tools/call")
    }

    fn patched(self, patch: &Value, code: &Code) -> Result<Self> {
        tools::patched(self, patch, code)
    }

    fn is_edit_of(&self, other: &Self) -> bool {
        self.__has_body_of(other)
    }
}

fn completing(code: &Code, parameter: &str) -> impl Fn(Completing) -> BoxFuture<'static, Result<Vec<String>>> + use<> {
    let (code, parameter) = (code.clone(), parameter.to_owned());
    move |asked| {
        let params = json!({ "parameter": parameter, "typed": asked.typed(), "others": asked.others() });
        let answer = code.run("helve/complete", params, Actor::of_call(asked.call()));
        Box::pin(async move { field(&answer.await?, "values") })
    }
}

/// What resources and templates have in common, which is all that their readers have.
macro_rules! readable {
    ($type:ident as $part:literal, $make:expr, { $($key:literal = $get:ident),* }, $more:expr) => {
        impl Crossing for $type {
            const PART: &'static str = $part;

            fn data(&self) -> Value {
                let reader = tools::data(self.__reader());
                let mut data = json!({ "name": self.name(), $($key: self.$get()),* });
                for key in ["description", "title", "scopes", "timeout_ms", "inputSchema", "enforced_schema", "paths"] {
                    data[key] = reader[key].clone();
                }
                data["completes"] = self.__completions().parameters().collect();
                data
            }

            fn blank(data: &Value, code: &Code) -> Result<Self> {
                $make(data, tools::blank(data, code, "helve/read")?)
            }

            fn patched(self, patch: &Value, code: &Code) -> Result<Self> {
                let mut item = with(self, patch, "description", |it, text: String| it.with_description(text))?;
                item = with(item, patch, "title", |it, text: String| it.with_title(text))?;
                item = with(item, patch, "scopes", |it, scopes: Vec<String>| it.with_scopes(scopes))?;
                item = with(item, patch, "timeout_ms", |it, time| it.with_timeout(Duration::from_millis(time)))?;
                for parameter in field_or_default::<Vec<String>>(patch, "completes")? {
                    if item.__completions().of(&parameter).is_none() {
                        item = item.with_completion(&parameter, completing(code, &parameter));
                    }
                }
                $more(item, patch)
            }

            fn is_edit_of(&self, other: &Self) -> bool {
                self.__reader().__has_body_of(other.__reader())
            }
        }
    };
}

readable!(
    Resource as "resource",
    |data: &Value, reader| Ok(Resource::__read_by(field(data, "uri")?, reader)),
    { "uri" = uri, "mime" = mime },
    |item, patch| with(item, patch, "mime", |it: Resource, mime: String| it.with_mime(mime))
);
readable!(Template as "template", |_, reader| Ok(Template::__filled_by(reader)), {}, |item, _| Ok(item));

impl Crossing for Command {
    const PART: &'static str = "command";

    fn data(&self) -> Value {
        json!({ "name": self.name(), "description": self.description(), "completes": self.__completion().is_some() })
    }

    fn blank(data: &Value, code: &Code) -> Result<Self> {
        let code = code.clone();
        Ok(Self::new(field::<String>(data, "name")?, "", move |text, session| {
            let answer = code.run("helve/command", json!({ "text": text }), Actor::of_session(&session));
            async move { output::read(&answer.await?) }
        }))
    }

    fn patched(self, patch: &Value, code: &Code) -> Result<Self> {
        let command = with(self, patch, "description", |it, text: String| it.with_description(text))?;
        Ok(if patch["completes"] == true { command.with_completion(completing(code, "")) } else { command })
    }

    fn is_edit_of(&self, other: &Self) -> bool {
        std::sync::Arc::ptr_eq(&self.__routine().run, &other.__routine().run)
    }
}

/// For an item that is nothing but data.
macro_rules! plain_item {
    ($type:ident as $part:literal, $new:expr, { $($fields:tt)* }) => {
        const _: () = {
            plain_fields!($type as data, patched { $($fields)* });

            impl Crossing for $type {
                const PART: &'static str = $part;

                fn data(&self) -> Value {
                    named(data(self), self.id())
                }

                fn blank(data: &Value, _: &Code) -> Result<Self> {
                    Ok($new(field::<String>(data, "name")?))
                }

                fn patched(self, patch: &Value, _: &Code) -> Result<Self> {
                    patched(self, patch)
                }
            }
        };
    };
}

plain_item!(Instruction as "instruction", |key: String| Instruction::new("").with_key(key), {
    "text": String = text / with_text,
    "session": String = session / with_session,
});
plain_item!(Skill as "skill", |name| Skill::new(name, "", ""), {
    "description": String = description / with_description,
    "body": String = body / with_body,
    "allowed_tools": Vec<String> = allowed_tools / with_allowed_tools,
    "auto_invoke": bool = is_auto_invoked / with_auto_invoke,
    "for_model": bool = is_for_model / with_for_model,
    "folder": PathBuf = folder / with_folder,
});
plain_item!(Profile as "profile", Profile::new, {
    "description": String = description / with_description,
    "prompt": String = prompt / with_prompt,
    "tools": Vec<String> = tools / with_tools,
    "model": String = model / with_model,
    "thinking": Thinking = thinking / with_thinking,
    "temperature": f64 = temperature / with_temperature,
    "max_output_tokens": u32 = max_output_tokens / with_max_output_tokens,
});
plain_item!(SubAgent as "sub_agent", |name| SubAgent::new(name, "", ""), {
    "description": String = description / with_description,
    "prompt": String = prompt / with_prompt,
    "tools": Vec<String> = tools / with_tools,
    "read_only": bool = is_read_only / with_read_only,
    "model": String = model / with_model,
    "thinking": Thinking = thinking / with_thinking,
    "temperature": f64 = temperature / with_temperature,
    "max_output_tokens": u32 = max_output_tokens / with_max_output_tokens,
});

plain_fields!(Model as model_data, model_patched {
    "title": String = title / with_title,
    "enabled": bool = is_enabled / with_enabled,
    "context_window": u64 = context_window / with_context_window,
    "output_limit": u32 = output_limit / with_output_limit,
    "capabilities": Vec<String> = capabilities / with_capabilities,
});

impl Crossing for Model {
    const PART: &'static str = "model";

    fn data(&self) -> Value {
        let mut data = named(model_data(self), self.qualified_name());
        data["prices"] = json!(self.prices().map(|it| [it.input(), it.output(), it.cache_read(), it.cache_write()]));
        data
    }

    fn blank(data: &Value, _: &Code) -> Result<Self> {
        let name: String = field(data, "name")?;
        Ok(name.split_once('/').map_or(Self::new(&name), |(provider, own)| Self::new(own).with_provider(provider)))
    }

    fn patched(self, patch: &Value, _: &Code) -> Result<Self> {
        with(model_patched(self, patch)?, patch, "prices", |model, [input, output, read, write]: [f64; 4]| {
            model.with_prices(Prices::new(input, output).with_cache_read(read).with_cache_write(write))
        })
    }
}

plain_fields!(McpServer as server_data, server_patched {
    "args": Vec<String> = args / with_args,
    "env": Vec<(String, String)> = env / with_env,
    "cwd": PathBuf = cwd / with_cwd,
    "headers": Vec<(String, String)> = headers / with_headers,
    "deferred": bool = is_deferred / with_deferred,
    "enabled": bool = is_enabled / with_enabled,
    "trust_hints": bool = trusts_hints / with_trust_hints,
});

impl Crossing for McpServer {
    const PART: &'static str = "mcp_server";

    fn data(&self) -> Value {
        let (mut data, oauth) = (named(server_data(self), self.name()), self.oauth());
        (data["command"], data["url"]) = (self.command().into(), self.url().into());
        data["timeout_ms"] = json!(self.timeout().map(|time| time.as_millis()));
        data["call_timeout_ms"] = json!(self.call_timeout().map(|time| time.as_millis()));
        data["oauth"] = oauth_data(oauth);
        data
    }

    fn public_data(&self) -> Value {
        let mut data = self.data();
        (data["env"], data["headers"], data["oauth"]["secret"]) = (json!([]), json!([]), Value::Null);
        data
    }

    fn blank(data: &Value, _: &Code) -> Result<Self> {
        let name: String = field(data, "name")?;
        match field::<Option<String>>(data, "url")? {
            Some(url) => Ok(Self::http(name, url)),
            None => Ok(Self::stdio(name, field::<String>(data, "command")?)),
        }
    }

    fn patched(self, patch: &Value, _: &Code) -> Result<Self> {
        let mut server = server_patched(self, patch)?;
        server = with(server, patch, "timeout_ms", |it, time| it.with_timeout(Duration::from_millis(time)))?;
        server = with(server, patch, "call_timeout_ms", |it, time| it.with_call_timeout(Duration::from_millis(time)))?;
        let oauth = oauth_patched(server.oauth().clone(), &patch["oauth"])?;
        Ok(server.with_oauth(oauth))
    }

    fn is_edit_of(&self, other: &Self) -> bool {
        (self.command(), self.url()) == (other.command(), other.url())
    }
}

plain_fields!(helve::catalog::OAuthClient as oauth_data, oauth_patched {
    "id": String = id / with_id,
    "secret": String = secret / with_secret,
    "metadata_url": String = metadata_url / with_metadata_url,
    "scopes": Vec<String> = scopes / with_scopes,
    "callback_port": u16 = callback_port / with_callback_port,
});
