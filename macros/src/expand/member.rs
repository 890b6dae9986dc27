//! A member's descriptor.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};

use super::call::{self, Returns};
use super::syntax::{option, text_or_empty};
use super::{readable, tool};
use crate::validate::{Callee, Command, ContextType, Hook, Member, Receiver, Role};

/// A `Member`, or for `#[create]` a `Constructor`.
pub fn descriptor(member: &Member) -> TokenStream {
    let callee = &member.callee;
    let per_agent = callee.receiver != Receiver::None;
    let returning = |wanted: TokenStream| {
        let value = settled(callee, &[], &wanted);
        routine(callee, &quote!(helve::__private::boxed(#value?)))
    };
    let variant = match &member.role {
        Role::Tool(declared) => {
            let spec = tool::spec(declared, callee, Returns::Result);
            quote!(Tool(&#spec))
        }
        Role::Resource(declared) => readable::resource(declared, callee),
        Role::Template(declared) => readable::template(declared, callee),
        Role::Create(context) => {
            let wanted = callee.owner.clone().unwrap_or_default();
            return constructor(
                callee,
                context.as_ref(),
                &wanted,
                &quote!(helve::__private::Instance::<#wanted>::share),
            );
        }
        Role::Connect(context) => {
            let constructor = constructor(callee, context.as_ref(), &quote!(helve::Connection), &quote!());
            quote!(Connect(#constructor))
        }
        Role::Prompt => {
            let text = call::returned_as(callee, &quote!(PromptText));
            let value = called(callee, &[]);
            quote!(Prompt(|__helve_this| #text::text(#value)))
        }
        Role::Hook(declared) => hook(declared, callee),
        Role::Command(declared) => command(declared, callee),
        Role::Transform { editor } => {
            let editor = quote!(<#editor as helve::__private::TransformParameter<'_>>);
            let run = settled(callee, &[quote!(#editor::take(__helve_input))], &quote!(()));
            quote!(Transform { item: #editor::ID, run: |__helve_this, __helve_input| #run })
        }
        Role::Contribute => {
            let routine = returning(quote!(helve::Contribution));
            quote!(Contribute(#routine))
        }
        Role::Start => {
            let routine = returning(quote!(()));
            quote!(Start { per_agent: #per_agent, routine: #routine })
        }
        Role::Stop => {
            let routine = returning(quote!(()));
            quote!(Stop { per_agent: #per_agent, routine: #routine })
        }
    };
    quote!(helve::__private::Member::#variant)
}

fn constructor(
    callee: &Callee,
    context: Option<&ContextType>,
    wanted: &TokenStream,
    wrap: &TokenStream,
) -> TokenStream {
    let ty = context.map_or_else(|| quote!(helve::Context), |context| context.ty.clone());
    let ty = quote!(<#ty as helve::__private::ContextParameter>);
    let argument = context.map(|context| {
        let lend = context.is_lent.then(|| quote!(&));
        quote!(#lend #ty::take(__helve_input))
    });
    let value = settled(callee, argument.as_slice(), wanted);
    let routine = routine(callee, &quote!(let __helve_value = #value?; helve::__private::boxed(#wrap(__helve_value))));
    quote!(helve::__private::Constructor { settings: #ty::SETTINGS, routine: #routine })
}

fn hook(hook: &Hook, callee: &Callee) -> TokenStream {
    let Hook { event, tools, is_guard } = hook;
    let tools =
        option(tools.as_ref().map(|pattern| quote!((#pattern, <#event as helve::__private::ToolEvent>::APPLIES).0)));
    let event = quote!(<#event as helve::__private::HookParameter<'_>>);
    let run = settled(callee, &[quote!(#event::take(&mut *__helve_event))], &quote!(()));
    let body = quote! {
        let mut __helve_event = __helve_input;
        let () = #run?;
        ::core::result::Result::Ok(__helve_event)
    };
    let routine = routine(callee, &body);
    quote!(Hook { event: #event::ID, tools: #tools, is_guard: #is_guard, routine: #routine })
}

fn command(command: &Command, callee: &Callee) -> TokenStream {
    let Command { name, description, parameters, completion } = command;
    let take = |ty| quote!(<#ty as helve::__private::CommandParameter<'_>>::take(&__helve_command));
    let arguments: Vec<TokenStream> = parameters.iter().map(take).collect();
    let outcome = call::outcome(callee, &called(callee, &arguments), Returns::Result);
    let body = quote! {
        let __helve_command: helve::__private::CommandInput = helve::__private::unbox(__helve_input);
        let __helve_outcome = { #outcome };
        helve::__private::command_output(__helve_outcome)
    };
    let description = text_or_empty(description.as_ref());
    let routine = routine(callee, &body);
    let completion = completion.as_ref().map(|function| super::readable::completion(&quote!(""), function, callee));
    let completion = super::syntax::option(completion);
    quote!(Command { name: #name, description: #description, routine: #routine, completion: #completion })
}

fn called(callee: &Callee, arguments: &[TokenStream]) -> TokenStream {
    let started = call::start(callee, &quote!(&__helve_this), arguments);
    let wait = callee.is_async.then(|| quote!(.await));
    quote!(#started #wait)
}

fn settled(callee: &Callee, arguments: &[TokenStream], wanted: &TokenStream) -> TokenStream {
    call::settle(callee, &called(callee, arguments), &quote!(MemberResult<#wanted>))
}

fn routine(callee: &Callee, body: &TokenStream) -> TokenStream {
    let blocking = !callee.is_async;
    let future = call::boxed(callee, &quote_spanned!(call::at_name(callee)=> async move { #body }));
    quote!(helve::__private::RoutineSpec { blocking: #blocking, run: |__helve_this, __helve_input| #future })
}
