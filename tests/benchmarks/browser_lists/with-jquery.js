import jQuery from 'jquery';

self.$ = self.jQuery = jQuery;
