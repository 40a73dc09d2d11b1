//! Follows a sign-in link as a person would.

use std::collections::BTreeMap;

use reqwest::{Client, Method, header, redirect::Policy};
use url::Url;

use crate::{patiently, program::Program};

/// It reaches only loopback, and takes [`Browser::PUBLIC_URL`] to be the program, whose port changes at each restart.
#[derive(Debug)]
pub struct Browser {
    client: Client,
    cookies: BTreeMap<String, String>,
}

#[derive(Debug)]
pub struct Page {
    pub status: u16,
    pub text: String,
    location: Option<String>,
}

impl Default for Browser {
    fn default() -> Self {
        let client = Client::builder().no_proxy().redirect(Policy::none()).build().unwrap();
        Self { client, cookies: BTreeMap::new() }
    }
}

impl Browser {
    pub const PUBLIC_URL: &str = "https://gateway.test";

    pub async fn open(&mut self, program: &Program, address: &str) -> Page {
        self.request(program, Method::GET, address).await
    }

    /// Presses the button on a link's page.
    pub async fn press(&mut self, program: &Program, link: &str) -> Page {
        self.request(program, Method::POST, link).await
    }

    /// Goes from a link through the app's sign-in. Returns the address that it is sent back to, still unopened.
    pub async fn sign_in(&mut self, program: &Program, link: &str) -> String {
        let mut page = self.press(program, link).await;
        loop {
            match page.location {
                Some(back) if back.starts_with(Self::PUBLIC_URL) => return back,
                Some(next) => page = self.open(program, &next).await,
                None => panic!("the sign-in stopped at {page:?}\n{}", program.log()),
            }
        }
    }

    async fn request(&mut self, program: &Program, method: Method, address: &str) -> Page {
        let local = address.strip_prefix(Self::PUBLIC_URL).map(|path| format!("{}{path}", program.url()));
        let url = Url::parse(local.as_deref().unwrap_or(address)).unwrap();
        assert_eq!(url.host_str(), Some("127.0.0.1"));
        let cookies: Vec<_> = self.cookies.iter().map(|(name, value)| format!("{name}={value}")).collect();
        let request = self.client.request(method, url.clone()).header(header::COOKIE, cookies.join("; "));
        let response = patiently(request.send()).await.expect("a page loads").unwrap();
        for cookie in response.headers().get_all(header::SET_COOKIE) {
            let (name, value) = cookie.to_str().unwrap().split(';').next().unwrap().split_once('=').unwrap();
            self.cookies.insert(name.into(), value.into());
        }
        let location = response.headers().get(header::LOCATION);
        let location = location.map(|next| url.join(next.to_str().unwrap()).unwrap().into());
        Page { status: response.status().as_u16(), location, text: response.text().await.unwrap() }
    }
}
