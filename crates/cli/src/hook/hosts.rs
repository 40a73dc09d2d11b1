//! The terminal agents that can run the hook, and how their tools correspond to the gateway's.

use countersign_types::ToolCall;

use self::Argument::{File, Folder, Glob, Plain, Switch};

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub(super) enum Host {
    Claude,
    Codex,
    Gemini,
}

/// One of a host's tools that does what one of the gateway's does.
pub(super) struct Counterpart {
    pub(super) theirs: &'static str,
    pub(super) ours: &'static str,
    /// The host's name for an argument, and what the gateway takes it as.
    pub(super) arguments: &'static [(&'static str, Argument)],
    /// Arguments that only describe the call, or choose which part of its result is shown.
    pub(super) inert: &'static [&'static str],
}

#[derive(Clone, Copy)]
pub(super) enum Argument {
    Plain(&'static str),
    /// Made absolute.
    File,
    /// Made absolute. Without it, the host's working folder.
    Folder(&'static str),
    /// Inert, unless it leads out of the folder.
    Glob,
    /// Inert, unless it is on.
    Switch,
}

impl Host {
    pub(super) fn event(self) -> &'static str {
        match self {
            Self::Claude | Self::Codex => "PreToolUse",
            Self::Gemini => "BeforeTool",
        }
    }

    /// In seconds, and inside the timeout that the host has when its settings name none.
    pub(super) fn usual_wait(self) -> u16 {
        match self {
            Self::Claude | Self::Codex => 540,
            Self::Gemini => 50,
        }
    }

    /// Tools that touch nothing outside the host's own session.
    pub(super) fn idle_tools(self) -> &'static [&'static str] {
        match self {
            Self::Claude => &[
                "AskUserQuestion",
                "EnterPlanMode",
                "ExitPlanMode",
                "TaskCreate",
                "TaskGet",
                "TaskList",
                "TaskUpdate",
                "TodoWrite",
                "ToolSearch",
            ],
            Self::Codex => &["request_user_input", "update_plan"],
            Self::Gemini => &[
                "ask_user",
                "complete_task",
                "enter_plan_mode",
                "exit_plan_mode",
                "get_internal_docs",
                "update_topic",
                "write_todos",
            ],
        }
    }

    pub(super) fn counterparts(self) -> &'static [Counterpart] {
        match self {
            Self::Claude => CLAUDE,
            Self::Codex => CODEX,
            Self::Gemini => GEMINI,
        }
    }
}

const CLAUDE: &[Counterpart] = &[
    Counterpart {
        theirs: "Bash",
        ours: ToolCall::SHELL,
        arguments: &[
            ("command", Plain("command")),
            ("run_in_background", Switch),
            ("dangerouslyDisableSandbox", Switch),
        ],
        inert: &["description", "timeout"],
    },
    Counterpart {
        theirs: "Read",
        ours: ToolCall::READ_FILE,
        arguments: &[("file_path", File)],
        inert: &["offset", "limit", "pages", "allow_large"],
    },
    Counterpart {
        theirs: "Glob",
        ours: ToolCall::LIST_FILES,
        arguments: &[("path", Folder("path")), ("pattern", Glob)],
        inert: &[],
    },
    Counterpart {
        theirs: "Grep",
        ours: ToolCall::SEARCH_FILES,
        arguments: &[("pattern", Plain("pattern")), ("path", Folder("path")), ("glob", Glob)],
        inert: &[
            "output_mode",
            "-A",
            "-B",
            "-C",
            "-i",
            "-n",
            "-o",
            "context",
            "type",
            "head_limit",
            "offset",
            "multiline",
        ],
    },
    Counterpart {
        theirs: "Write",
        ours: ToolCall::WRITE_FILE,
        arguments: &[("file_path", File), ("content", Plain("content"))],
        inert: &[],
    },
    Counterpart {
        theirs: "Edit",
        ours: ToolCall::EDIT_FILE,
        arguments: &[
            ("file_path", File),
            ("old_string", Plain("old")),
            ("new_string", Plain("new")),
            ("replace_all", Plain("all")),
        ],
        inert: &[],
    },
];

const CODEX: &[Counterpart] = &[
    Counterpart {
        theirs: "Bash",
        ours: ToolCall::SHELL,
        arguments: &[("command", Plain("command"))],
        inert: &["description"],
    },
    Counterpart { theirs: "view_image", ours: ToolCall::READ_FILE, arguments: &[("path", File)], inert: &["detail"] },
];

const GEMINI: &[Counterpart] = &[
    Counterpart {
        theirs: "run_shell_command",
        ours: ToolCall::SHELL,
        arguments: &[("command", Plain("command")), ("dir_path", Folder("cwd")), ("is_background", Switch)],
        inert: &["description"],
    },
    Counterpart {
        theirs: "read_file",
        ours: ToolCall::READ_FILE,
        arguments: &[("file_path", File)],
        inert: &["start_line", "end_line"],
    },
    Counterpart {
        theirs: "list_directory",
        ours: ToolCall::LIST_FILES,
        arguments: &[("dir_path", Folder("path"))],
        inert: &["ignore", "file_filtering_options"],
    },
    Counterpart {
        theirs: "glob",
        ours: ToolCall::LIST_FILES,
        arguments: &[("dir_path", Folder("path")), ("pattern", Glob)],
        inert: &["case_sensitive", "respect_git_ignore", "respect_gemini_ignore"],
    },
    Counterpart {
        theirs: "grep_search",
        ours: ToolCall::SEARCH_FILES,
        arguments: &[("pattern", Plain("pattern")), ("dir_path", Folder("path")), ("include_pattern", Glob)],
        inert: &[
            "exclude_pattern",
            "names_only",
            "max_matches_per_file",
            "total_max_matches",
            "case_sensitive",
            "fixed_strings",
            "context",
            "after",
            "before",
            "no_ignore",
        ],
    },
    Counterpart {
        theirs: "write_file",
        ours: ToolCall::WRITE_FILE,
        arguments: &[("file_path", File), ("content", Plain("content"))],
        inert: &[],
    },
    Counterpart {
        theirs: "replace",
        ours: ToolCall::EDIT_FILE,
        arguments: &[
            ("file_path", File),
            ("old_string", Plain("old")),
            ("new_string", Plain("new")),
            ("allow_multiple", Plain("all")),
        ],
        inert: &["instruction"],
    },
];
