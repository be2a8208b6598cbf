//! What a step can do: the one table of actions.
//!
//! A row names a type that must implement [`Definition`] here, `drivers::Perform` and
//! `judge::actions::Judging`. Each floor reaches its part through [`with_action`], so an action
//! that lacks one does not compile. An explorer's row names a type that implements
//! [`explorer::Explorer`], `drivers::explorers::Generator` and `judge::explorers::Checking`, from
//! which the last two of the others follow.

pub mod agent;
pub mod arrival;
pub mod build;
pub mod client;
pub mod command;
pub mod connection;
mod definition;
pub mod edits;
pub mod explorer;
pub mod files;
pub mod fuzz;
pub mod http;
pub mod mcp;
pub mod process;
pub mod rebuild;
pub mod service;
pub mod subject;
pub mod trees;
pub mod value;
pub mod wire;

pub use definition::*;

use schemars::{Schema, SchemaGenerator};

/// `$d` is a dollar sign, which the inner macros need for names of their own.
macro_rules! table {
    ($d:tt actions { $($action:tt)* } explorers { $($variant:ident = $module:ident::$name:ident,)* }) => {
        table! { $d $($action)* $($variant = $module::$name,)* }

        /// Evaluates an expression with `E` as the explorer's type. None for any other action.
        #[macro_export]
        macro_rules! with_explorer {
            ($d action:expr, $d alias:ident => $d body:expr) => {
                match $d action {
                    $($crate::suite::actions::Action::$variant => {
                        type $d alias = $crate::suite::actions::$module::$name;
                        Some($d body)
                    })*
                    _ => None,
                }
            };
        }
        pub use with_explorer;

        impl Action {
            pub fn is_explorer(self) -> bool {
                [$(Self::$variant,)*].contains(&self)
            }
        }
    };
    ($d:tt $($variant:ident = $module:ident::$name:ident,)*) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        pub enum Action {
            $($variant,)*
        }

        impl Action {
            pub const ALL: &[Self] = &[$(Self::$variant,)*];
        }

        /// Evaluates an expression with `A` as the action's type:
        /// `with_action!(step.action, A => A::check(request))`.
        #[macro_export]
        macro_rules! with_action {
            ($d action:expr, $d alias:ident => $d body:expr) => {
                match $d action {
                    $($crate::suite::actions::Action::$variant => {
                        type $d alias = $crate::suite::actions::$module::$name;
                        $d body
                    })*
                }
            };
        }
        pub use with_action;
    };
}

table! {$ actions {
    Run = command::RunAction,
    Http = http::HttpAction,
    Mcp = mcp::McpAction,
    Write = files::WriteAction,
    File = files::FileAction,
    Copy = files::CopyAction,
    Edit = edits::EditAction,
    Move = edits::MoveAction,
    Remove = edits::RemoveAction,
    Touch = edits::TouchAction,
    Tree = files::TreeAction,
    Mirror = trees::MirrorAction,
    Compare = trees::CompareAction,
    Build = build::BuildAction,
    Agent = agent::AgentAction,
    Send = service::SendAction,
    Log = service::LogAction,
    Start = service::StartAction,
    Stop = service::StopAction,
    Signal = process::SignalAction,
    Wait = process::WaitAction,
    Processes = process::ProcessesAction,
    Connect = connection::ConnectAction,
    Disconnect = connection::DisconnectAction,
    Closed = connection::ClosedAction,
    Receive = connection::ReceiveAction,
    Rpc = connection::RpcAction,
    Value = value::ValueAction,
    Sleep = value::SleepAction,
    Client = client::ClientAction,
    Wire = wire::WireAction,
    Coverage = wire::CoverageAction,
    Subject = subject::SubjectAction,
} explorers {
    Fuzz = fuzz::FuzzAction,
    Rebuild = rebuild::RebuildAction,
}}

impl Action {
    /// Those that a suite can write as a step. Only the planner adds `subject`.
    pub fn writable() -> impl Iterator<Item = Self> {
        Self::ALL
            .iter()
            .copied()
            .filter(|action| *action != Self::Subject)
    }

    pub fn about(self) -> &'static About {
        with_action!(self, A => &A::ABOUT)
    }

    pub fn name(self) -> &'static str {
        self.about().name
    }

    pub fn schema(self, generator: &mut SchemaGenerator) -> Schema {
        with_action!(self, A => A::schema(generator))
    }
}
